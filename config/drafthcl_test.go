package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers/format"
)

func TestADraftedPaginatorLoadsAsItWas(t *testing.T) {
	samePath := cmp.Transformer("text", func(p *format.Path) string {
		if p == nil {
			return ""
		}
		return p.String()
	})
	for _, block := range []string{
		"\"offset\" {\noffset_param = \"skip\"\nlimit_param = \"top\"\nlimit = 7\nstart = 1\ntotal_path = \"$.total\"\nend_status = 404\n}",
		"\"page\" {\npage_param = \"p\"\nstart = 0\ntotal_pages_header = \"X-Pages\"\n}",
		"\"next_link\" {\npath = \"$.next\"\n}",
		"\"token\" {\nheader = \"X-Next\"\nparam = \"after\"\nstop_when {\npath = \"$.more\"\nequals = \"false\"\n}\n}",
	} {
		opts := Options{AllowNoTables: true}
		want := mustLoad(t, "source \"http\" \"s\" {\nurl = \"https://shop.example/\"\npagination "+block+"\n}\n", opts).Sources[0].HTTP.Pagination
		draft := Draft{Label: "s", Source: &DraftSource{URL: "https://shop.example/", Pagination: want}}
		wantEqual(t, want.Kind, mustLoad(t, string(draft.HCL()), opts).Sources[0].HTTP.Pagination, want, samePath)
	}
}
