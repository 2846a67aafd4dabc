package view

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/secret"
)

func TestPickEndpointsBeginsWithNoneAndKeepsTheOrder(t *testing.T) {
	doc, err := apidoc.Parse("swagger: 2\npaths: {/orders: {get: {}}, /stock: {get: {summary: Shelves}}, /users: {get: {}}}")
	if err != nil {
		t.Fatal(err)
	}
	c := &Console{Out: Output{Writer: io.Discard}, Secrets: &secret.Set{}}
	keys := "\r" + "shel " + "\x7f\x7f\x7f\x7f" + " \r"
	picked, err := c.PickEndpoints(t.Context(), strings.NewReader(keys), each.Map(doc.Endpoints, (*apidoc.Endpoint).Whole))
	if got := each.Map(picked, func(c apidoc.Choice) string { return c.Name }); err != nil || !slices.Equal(got, []string{"/orders", "/stock"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
