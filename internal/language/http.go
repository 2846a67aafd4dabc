package language

const requestScope = "each cursor job run"

// Request describes the arguments and the body of a request of a job.
func Request(method string) *Block {
	return request(method, Argument{Scope: requestScope})
}

// PagedRequest describes those of a source's own request.
func PagedRequest(method string) *Block {
	return request(method, Argument{Scope: "each cursor job page run"})
}

// FixedRequest describes a request that logs in. It is known once the control row is.
func FixedRequest(method string) *Block {
	return request(method, Argument{Sensitive: true, Scope: "each"})
}

func request(method string, template Argument) *Block {
	part := func(name string, t Type, doc string) Argument {
		a := template
		a.Name, a.Type, a.Doc = name, t, doc
		return a
	}
	url := part("url", Template, "The address, beginning with `https://` or `http://`.")
	url.Required = true
	return &Block{
		Arguments: []Argument{
			url,
			{Name: "method", Default: method, Choices: []string{"GET", "POST", "PUT", "PATCH", "DELETE"}, Doc: "The HTTP method."},
			{Name: "query", Type: Object, Scope: template.Scope, Doc: "An object of query parameters. A null is left out, and a list repeats the name."},
			part("headers", Object, "An object of headers. A null is left out."),
		},
		Blocks: []*Block{{
			Name: "body",
			Doc:  "What a request sends: one of `json`, `form`, `xml` and `text`. It does not change `method`.",
			Arguments: []Argument{
				part("json", Object, "An object to send as JSON, or JSON text."),
				part("form", Object, "An object to send as form fields."),
				part("xml", Template, "XML text."),
				part("text", Template, "Any other text."),
				{Name: "content_type", Doc: "The Content-Type, if it is not the usual one for such a body."},
			},
		}},
	}
}

// Condition describes the arguments that test a response.
var Condition = []Argument{
	{Name: "path", Type: Path, Doc: "The field of the response to test. Give this or `header`."},
	{Name: "header", Type: HeaderName, Doc: "The header to test."},
	{Name: "equals", Type: Texts, Doc: "The values for which the condition holds; without it, any that is not null or empty."},
}

// Pagination is what all kinds of pagination share.
var Pagination = Block{
	Name: "pagination", Labels: []string{"KIND"},
	Doc: "How to ask an API for its next page.",
	Arguments: []Argument{
		{Name: "max_pages", Type: Integer, Least: 1, Doc: "Fails a listing that has more pages than this."},
		{Name: "stop_at", Type: Texts, Doc: "Further pages that end the listing: `\"empty_page\"`, `\"short_page\"` or `\"cursor\"`."},
		enabledBlock,
	},
	Blocks: []*Block{{Name: "stop_when", Arguments: Condition, Doc: "Marks the last page, whose records still load."}},
}

var step = Block{Arguments: []Argument{
	formatArgument,
	{Name: "capture", Type: Pairs, Doc: "Values of the response that later requests read as `job.NAME`, such as `{ id = \"$.job_id\" }`."},
}}

// Start is the start block of a source "http".
var Start = Request("POST").With(step).With(Block{
	Name: "start",
	Doc:  "A request that begins a job, such as an export, before the source's own request.",
	Arguments: []Argument{
		{Name: "retries", Type: Integer, Default: "0", Most: 9, Doc: "How often to repeat it after a failure. Each time may begin another job."},
	},
})

// Poll is the poll block of a source "http".
var Poll = pollRequest().With(step).With(Block{Arguments: Condition}).With(Block{
	Name: "poll",
	Doc:  "Repeats a request until its response says that the data is ready.",
	Arguments: []Argument{
		{Name: "fails_on", Type: Texts, Doc: "The values that mean the job has failed."},
		{Name: "interval", Type: Duration, Default: "60s", MayBeEmpty: true, Doc: "The wait between requests, of up to an hour."},
		{Name: "repeats", Type: Integer, Default: "1", Most: 99, Doc: "How many requests may follow the first."},
		{Name: "on_timeout", Default: "error", Choices: []string{"error", "warn"}, Doc: "Whether a job that is never ready fails, or is skipped with a warning."},
	},
})

func pollRequest() *Block {
	b := Request("GET")
	url := b.Argument("url")
	url.Required, url.Doc = false, "The address to poll; without it, the source's own request is repeated."
	return b
}

// TLS is a block of every source that sends HTTP requests.
var TLS = &Block{Name: "tls", Doc: "Certificates for a private server, as PEM files.", Arguments: []Argument{
	{Name: "ca_file", Type: File, Doc: "An authority to trust beside the system's."},
	{Name: "cert_file", Type: File, Doc: "A client certificate."},
	{Name: "key_file", Type: File, Doc: "The client certificate's private key."},
}}
