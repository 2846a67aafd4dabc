package providers

import (
	"time"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// HTTP is a source "http", with every default filled in.
type HTTP struct {
	Request      RequestTemplate
	Method       string
	Auth         *Auth // shared by the sources that name it
	Timeout      time.Duration
	Retries      int
	RateLimit    Rate
	IgnoreStatus []int
	FailWhen     []format.Condition
	RetryWhen    []format.Condition
	IgnoreWhen   []format.Condition
	TLS          TLS
	TrustedHosts []string // beside those of Auth
	Pagination   *Pagination
	Start        *Start
	Poll         *Poll
	// Action is set for a source without tables, whose response need not parse.
	Action bool
	// AuthFor is set when Auth uses each, and so lacks the values that control rows supply. It
	// returns the whole settings for a row: the same pointer for rows that supply the same values.
	AuthFor func(row []Field) (*Auth, error)
}

// RequestTemplate fills in a request. Control, cursor and job values arrive
// already escaped for their place in the URL or body.
type RequestTemplate func(Scope) (Request, error)

// Request is one HTTP request before auth and paging are added.
type Request struct {
	Method string
	URL    string
	// HostFromData is set when a control or job value supplied the URL's host.
	HostFromData bool
	Query        []Param // not yet encoded; added to the URL's own
	Headers      []Param
	Body         []byte
	BodyKind     string // "json", "form", "xml", "text" or empty
	ContentType  string
}

// Param is a query parameter, header or form field.
type Param struct{ Name, Value string }

// Rate is a limit on requests. The zero Rate is none.
type Rate struct {
	Requests int
	Per      time.Duration
}

// TLS names a private CA and a client certificate.
type TLS struct{ CAFile, CertFile, KeyFile string }

// Pagination is a pagination block.
type Pagination struct {
	Kind      string // the block's label, such as "offset", "page", "next_link" or "token"
	In        string // "query", "header" or "body"
	Param     string // carries the offset, page number or token
	SizeParam string // carries Size
	Size      int
	Start     int
	// Path or Header holds the next link or token; for offset the total of
	// records, for page the total of pages.
	Path     *format.Path
	Header   string
	StopWhen *format.Condition
	MaxPages int // 0 is no limit
	// EndStatus, unless 0, is how the API answers past its last page.
	EndStatus int
	StopAt    StopAt
	// Initial is the first request's token, unless it is null.
	Initial schema.Raw
	// InRequest is set when the request reads Scope.Page, so that Param is not sent.
	InRequest bool
	// Own holds the arguments of a kind that have no field above. Only package config fills it.
	Own *own.Arguments
}

// StopAt lists further pages that end a listing.
type StopAt struct {
	EmptyPage bool
	ShortPage bool
	Cursor    bool // see Fetch.IsPastCursor
}

// Capture keeps a value of a response as job.NAME.
type Capture struct {
	Name string
	Path *format.Path
}

// Start is the request that creates a job.
type Start struct {
	Request  RequestTemplate
	Format   format.Options
	Retries  int
	Captures []Capture
}

// Poll repeats a request until a condition holds.
type Poll struct {
	Request       RequestTemplate // nil polls the source's own URL, in the source's format
	Format        format.Options
	Until         format.Condition
	FailsOn       []string
	Interval      time.Duration
	Repeats       int
	WarnOnTimeout bool
	Captures      []Capture
}

// Auth is an auth block. Kind says which of its fields are set.
type Auth struct {
	Label        string
	Kind         string // such as "basic", "bearer", "api_key", "oauth2" or "login"
	RateLimit    Rate
	TrustedHosts []string
	TokenFile    string
	// UsesEach is set when control rows supply some of the settings, which HTTP.AuthFor fills in.
	UsesEach bool
	// Tenant is set in what HTTP.AuthFor returns. It names a control row with these settings, as COLUMN=VALUE.
	Tenant string

	Username, Password string // basic
	Token              string // bearer's token, api_key's value
	Header, Query      string // api_key; Header also for login

	OAuth2 *OAuth2
	Login  *Login
	// Own holds the arguments of a kind that have no field above. Only package config fills it.
	Own *own.Arguments
	// Module is where the block is declared, and MovedFrom has the addresses that moved
	// blocks say it had before. Only package config fills them.
	Module    address.Module
	MovedFrom *[]string // a pointer keeps Auth comparable
}

// Address is how commands and messages name the auth.
func (a *Auth) Address() string { return a.Module.Address(address.Auth, a.Label).String() }

// OAuth2 is the settings of an auth "oauth2".
type OAuth2 struct {
	Grant                          string
	TokenURL, AuthURL, RedirectURL string
	ClientID, ClientSecret         string
	ClientAuth                     string // "basic", "body", or empty for the provider's choice
	Scopes                         []string
	Params                         []Param
	RefreshToken                   string
	PrivateKey                     string // PEM
	DeviceURL                      string
}

// Login is the settings of an auth "login".
type Login struct {
	Request      Request
	TokenPath    *format.Path
	Prefix       string
	ExpiresAfter time.Duration // 0: until a 401
	// TokenHeader or TokenCookie may take the place of TokenPath. Without any of them, the body is the token.
	TokenHeader, TokenCookie string
}
