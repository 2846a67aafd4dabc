package kinds

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
)

var httpSource = &Source{
	Block: *language.PagedRequest("GET").With(language.Block{
		Name: "http",
		Doc:  "Reads the responses of a web API.",
		Arguments: []language.Argument{
			{Name: "auth", Type: language.Reference, Doc: "How to log in, such as `auth.shop`."},
			{Name: "timeout", Type: language.Duration, Default: "60s", Doc: "How long one response may take; with `stream`, the longest silence."},
			{Name: "retries", Type: language.Integer, Default: "1", Most: 9,
				Doc: "How often to repeat a request after a network or server error. A POST or PATCH without tables has 0 by default."},
			{Name: "rate_limit", Type: language.Rate, Doc: "The most requests to send, such as `\"10/s\"` or `\"60/m\"`."},
			{Name: "ignore_status", Type: language.Texts, Least: 200, Most: 599, Doc: "Statuses that mean no records and are no error, such as `[404]`."},
			{Name: "trusted_hosts", Type: language.Texts, Doc: "Hosts that may be sent the credentials and headers, beside those of `auth`."},
		},
		Blocks: []*language.Block{
			{Name: "fail_when", Repeats: true, Arguments: language.Condition, Doc: "Recognises an error that the API sends with status 200."},
			{Name: "retry_when", Repeats: true, Arguments: language.Condition, Doc: "Recognises a response that asks to try again later."},
			{Name: "ignore_when", Repeats: true, Arguments: language.Condition, Doc: "Recognises a response, or a job's last poll, that means no records."},
			language.TLS,
			language.WithKinds(language.Pagination, paging.Kinds),
			language.Start,
			language.Poll,
		},
	}),
	Decode: func(d language.SourceDecoder) (Settings, string) {
		settings, shown := d.Requests()
		return (*HTTP)(settings), shown
	},
}

// HTTP is the Settings of a source "http".
type HTTP providers.HTTP

func (h *HTTP) Open(env Env) (providers.Source, error) {
	return env.HTTP.Source((*providers.HTTP)(h), env.Format)
}
