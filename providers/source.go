// Package providers holds the two contracts of decant, Source and Database,
// and the settings that a configuration gives them.
package providers

import (
	"context"
	"errors"
	"time"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Source fetches documents. Read is called for several control rows at once.
type Source interface {
	// Read hands deliver the documents of one control row, in order and one
	// at a time. It stops at deliver's first error and returns it wrapped.
	//
	// A document that is not streamed stays valid after deliver returns. A
	// streamed one can break inside deliver; if Read then retries, it delivers
	// the same Response.Number again with Retried set.
	Read(ctx context.Context, fetch Fetch, deliver func(Document) error) error
}

// ErrSkipped is wrapped by a Read that gives up on a control row with only a
// warning. The row keeps its partition and cursor.
var ErrSkipped = errors.New("skipped")

// Fetch is one call of Source.Read.
type Fetch struct {
	Scope Scope
	// ResumeURL, a token cursor that is a URL, replaces the first request.
	ResumeURL string
	// Pages is how many pages may be in flight once their total is known.
	Pages int
	// Skip, when set, is asked before each file or blob is opened.
	Skip func(name string, size int64) bool
	// SkipFile, when set, is asked in place of Skip by a source that knows more of a file.
	SkipFile func(File) bool
	// IsPastCursor, when set, is asked after each page has been delivered. It reports
	// whether that page and all that follow lie before Scope.Cursor.Value.
	IsPastCursor func() bool
	// Observe, when set, is told of progress, from any goroutine.
	Observe func(Activity)
}

// File is a listed file or blob.
type File struct {
	Name string
	Size int64
	// Stamp changes whenever the file is written.
	Stamp string
	// Digest, when set, returns what changes only with the content, or "" if
	// that cannot be told. It may have to read the file.
	Digest func() string
}

// Activity is something a Read did or learned. Unset fields did not happen.
type Activity struct {
	Requests     int
	Retries      int
	Warning      string
	Wait         time.Duration // about to wait this long
	WaitReason   string
	TotalRecords int64
	TotalPages   int64 // or files
	Doubt        Doubt // which Warning explains
	Bare         *BareAnswer
	// Unsteady says why a record may have been passed over, though nothing shows that one
	// was. It is no warning, and only keeps the stored keys from counting as missing.
	Unsteady string
}

// Document is a parsed response, file or stored text.
type Document struct {
	*format.Document
	Response Response
	// Origin names it in messages, without secrets: "GET https://shop.example/orders, page 2".
	Origin string
	// Retried voids whatever was delivered under the same Response.Number.
	Retried bool
}

// Scope is what a configuration's expressions can read at load time.
type Scope struct {
	Run      Run
	Each     []Field
	Cursor   Cursor
	Job      []Field
	Page     schema.Raw // the token, offset or number of the page that is asked for
	Response Response
	Row      RowPosition
}

// Field is a named value of a control row or a job.
type Field struct {
	Name  string
	Value schema.Raw
}

// Run identifies one apply.
type Run struct {
	ID        string
	StartedAt time.Time
}

// Cursor is where a request resumes, and where its window ends.
type Cursor struct {
	Value schema.Raw
	Until schema.Raw
}

// Response describes where a document came from. It holds no secrets.
type Response struct {
	URL       string
	Name      string // of a file, blob or archive entry; else the URL's last segment
	Number    int    // from 1, within a control row
	Status    int
	Headers   map[string]string // by lower-case name
	FetchedAt time.Time         // just before its request was sent
}

// RowPosition is a row's place in its array or object.
type RowPosition struct {
	Index int
	Key   schema.Raw
	// OuterKey is the Key of the repeating level around that.
	OuterKey schema.Raw
}

// Files is a source "file".
type Files struct {
	Pattern func(Scope) (string, error) // a glob, in which control values match literally
	// Within, unless it is empty, is the folder at which Pattern starts, and outside which nothing is read.
	Within string
}

// Blobs is a source "azure_blob".
type Blobs struct {
	ContainerURL     string
	ConnectionString string
	Pattern          func(Scope) (string, error)
}
