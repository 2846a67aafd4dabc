// Package language is the schema of decant's configuration: its blocks, and
// their arguments. Decoding, suggestions, decant help, the masking of secrets
// in messages and the manual's tables all read it. Package kinds adds the kinds
// of source, auth, paginator and database.
package language

import (
	"slices"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/own"
)

// Block describes a block, or what one kind adds to it.
type Block struct {
	Name      string
	Labels    []string // such as KIND and NAME
	Doc       string   // what it is for, in a sentence of Markdown
	Arguments []Argument
	Blocks    []*Block
	Kinds     []*Block // chosen by the first label
	Repeats   bool     // a nested block may be written several times
	// Private is for a block of credentials, where messages also mask the values of unknown arguments.
	Private bool
}

// Argument describes an argument.
type Argument struct {
	Name string
	Type Type
	Doc  string // a sentence or two of Markdown

	Required    bool
	Default     string   // as a user would write it, without quotes
	Choices     []string // of Text, in any letter case
	Least, Most int      // of an Integer; a Most of 0 is no limit
	// MayBeEmpty admits "" for Text and a Secret, and 0 for a Duration.
	MayBeEmpty bool
	// Scope names those of each, cursor, job, run, response, row and table that
	// the expression may use, separated by spaces. var and local need no mention.
	Scope string
	// Literal forbids all references, even to var and local.
	Literal bool
	// Sensitive keeps what is written here out of messages. A Secret and a Password always are.
	Sensitive bool
	// Locates is for an argument that says which server or bucket a source reads. After
	// a change to it, the rows that a cursor or only_new has stored came from elsewhere.
	Locates bool
}

// Type is the sort of value that an argument takes, as the manual calls it.
type Type string

// Decoder.Text reads these types.
const (
	Text       Type = ""
	Secret     Type = "secret"     // without the space around it, and masked in loaded data too
	Password   Type = "password"   // a Secret that is taken exactly as given, and may be empty
	Connection Type = "connection" // a string or URL of which only the password or key is secret
	URL        Type = "URL"
	HeaderName Type = "header name"
	File       Type = "file name" // a relative one starts at the configuration
)

// Each of these has a method of its name in a Decoder or SourceDecoder.
const (
	Flag        Type = own.Flag
	Integer     Type = own.Integer
	Duration    Type = "duration"
	Texts       Type = "list"
	Pairs       Type = "object of texts"
	Path        Type = "path"
	Pattern     Type = "glob"
	FilePattern Type = "file glob" // a Pattern that starts at the configuration
)

// Only package config reads these.
const (
	Size      Type = "size"
	Rate      Type = "rate"
	Zone      Type = "time zone"
	SQL       Type = "SQL"
	Template  Type = "text" // filled in during a load, as an Object is
	Object    Type = "object"
	Reference Type = "reference"
	Any       Type = "value"
)

// IsSensitive reports whether messages must mask what is written for a.
func (a Argument) IsSensitive() bool { return a.Sensitive || a.Type == Secret || a.Type == Password }

// Schema returns b. It makes a Kind of every type that embeds a Block.
func (b *Block) Schema() *Block { return b }

// Kind is a kind of some block, with whatever else its list needs.
type Kind interface{ Schema() *Block }

// Find returns the block or kind of that name, or the zero K.
func Find[K Kind](list []K, name string) (found K) {
	for _, kind := range list {
		if kind.Schema().Name == name {
			return kind
		}
	}
	return found
}

// Names returns the names of blocks or kinds.
func Names[K Kind](list []K) []string {
	return each.Map(list, func(kind K) string { return kind.Schema().Name })
}

// WithKinds returns a copy of b that has these kinds.
func WithKinds[K Kind](b Block, kinds []K) *Block {
	b.Kinds = each.Map(kinds, K.Schema)
	return &b
}

// With returns more, with b's arguments and blocks before its own.
func (b *Block) With(more Block) *Block {
	more.Arguments = slices.Concat(b.Arguments, more.Arguments)
	more.Blocks = slices.Concat(b.Blocks, more.Blocks)
	return &more
}

// Argument returns b's argument of that name, or nil.
func (b *Block) Argument(name string) *Argument {
	for i := range b.Arguments {
		if b.Arguments[i].Name == name {
			return &b.Arguments[i]
		}
	}
	return nil
}

// ArgumentNames are in the order of the schema.
func (b *Block) ArgumentNames() []string {
	return each.Map(b.Arguments, func(a Argument) string { return a.Name })
}

// Header is how a block of this schema begins, such as source "KIND" "NAME".
func (b *Block) Header() string {
	header := b.Name
	for _, label := range b.Labels {
		header += ` "` + label + `"`
	}
	return header
}
