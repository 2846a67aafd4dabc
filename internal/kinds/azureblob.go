package kinds

import (
	"net/url"
	"strings"

	"github.com/decant/decant/internal/kinds/source"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/azureblob"
)

var azureBlobSource = &Source{
	Block: language.Block{
		Name: "azure_blob",
		Doc:  "Reads blobs in a container of Azure Blob Storage.",
		Arguments: []language.Argument{
			{Name: "container_url", Type: language.Connection, Required: true,
				Doc: "The container's URL, with a SAS or, for Entra ID, without. Beside `connection_string`, its name is enough."},
			{Name: "connection_string", Type: language.Connection, Sensitive: true, Doc: "The storage account's connection string."},
			{Name: "pattern", Type: language.Pattern, Default: "**", Scope: language.PatternScope, Doc: "A glob that picks blobs by name."},
			source.OnlyNew,
		},
	},
	Decode: func(d language.SourceDecoder) (Settings, string) {
		blobs := &Blobs{ContainerURL: d.Text("container_url"), ConnectionString: d.Text("connection_string")}
		if !d.Has("connection_string") {
			d.CheckURL("container_url")
		}
		container, query, _ := strings.Cut(blobs.ContainerURL, "?")
		// The module names the host, which would be sent a token of the user's.
		if sas, _ := url.ParseQuery(query); d.Within() != "" && sas.Get("sig") == "" && blobs.ConnectionString == "" && d.Sure("container_url", "connection_string") {
			d.Invalid("container_url", "A fetched module cannot sign in with your Entra ID. Give it a SAS or a connection_string, or copy the module into your project.")
		}
		pattern, shown := d.Pattern("pattern")
		blobs.Pattern = pattern
		return blobs, d.Secrets().Scrub(strings.TrimSuffix(container, "/")) + "/" + shown
	},
}

// Blobs are the Settings of a source "azure_blob".
type Blobs providers.Blobs

func (b *Blobs) Open(env Env) (providers.Source, error) {
	return azureblob.New((*providers.Blobs)(b), env.Format, env.Secrets)
}
