package language

import (
	"time"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Decoder reads one written block by its schema.
//
// Reading an argument checks it against its Argument and reports any mistake
// at its place, so a kind has no errors to handle. An argument that is left
// out or at fault reads as its Default. Reading one that the schema lacks
// panics. Read every argument, and before any rule that names it.
type Decoder interface {
	Text(name string) string
	Flag(name string) bool
	Integer(name string) int
	Duration(name string) time.Duration
	// Plain is a text or a number, and keeps which.
	Plain(name string) schema.Raw
	Texts(name string) []string
	Pairs(name string) []providers.Param
	// Path is in the source's format, and for an auth block in JSON.
	Path(name string) *format.Path
	// Request reads the arguments and the body of FixedRequest.
	Request() providers.Request
	// Own reads these arguments, each by its type: Flag, Integer, Duration, an Object of headers, or one that Text reads.
	Own(names ...string) *own.Arguments
	// Nested returns nil for a block that is not written.
	Nested(name string) Decoder

	// Has reports whether an argument or block is given, or was meant to be.
	Has(name string) bool
	// Sure reports whether each of these was read, or left out, without doubt.
	// A rule that asks first does not report one mistake twice.
	Sure(names ...string) bool
	// Require is for arguments that are needed only in some cases.
	Require(names ...string)
	// AtMostOne and ExactlyOne return the first of names that is given.
	AtMostOne(names ...string) string
	ExactlyOne(names ...string) string
	// OnlyWith refuses each of names that is given, unless it applies: "This applies only <what>."
	OnlyWith(applies bool, what string, names ...string)
	// Invalid reports an argument's value, in whole sentences.
	Invalid(name, detail string, args ...any)

	// Secrets takes the secrets that a kind derives from its arguments.
	Secrets() *secret.Set
}

// SourceDecoder is the Decoder of a source block.
type SourceDecoder interface {
	Decoder
	// Pattern returns a glob in which control values match literally, and how a plan shows it.
	Pattern(name string) (pattern func(providers.Scope) (string, error), shown string)
	// Within is the folder to which a fetched module is confined, and where its patterns start. Elsewhere it is empty.
	Within() string
	// CheckURL reports an argument that is no http or https URL.
	CheckURL(name string)
	// Statement reads the argument "query" as SQL for the source's database.
	Statement() func(providers.Dialect, providers.Scope) (providers.Statement, error)
	// Connection reads the arguments auth, timeout and retries, and the block TLS.
	Connection() *providers.HTTP
	// Unfinished reports an argument whose right value the server will tell, so the source must
	// refuse to load without it. It is an error for decant validate, and otherwise a warning.
	Unfinished(name, detail string, args ...any)
	// Requests reads all the arguments of a source "http", and says how a plan shows it.
	Requests() (settings *providers.HTTP, shown string)
}
