package azureblob_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/azureblob"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write([]byte(text)))
	must(0, writer.Close())
	return packed.Bytes()
}

// Every case has a SAS or a key, or is refused first: none reaches Azure's default credentials.
func TestBlobs(t *testing.T) {
	connection := os.Getenv("DECANT_TEST_AZURITE")
	if connection == "" {
		t.Skip("NOT TESTED on Azurite: DECANT_TEST_AZURITE, its connection string, is not set")
	}
	client := must(azblob.NewClientFromConnectionString(connection, nil))
	name := "test" + strings.ToLower(rand.Text())
	must(client.CreateContainer(t.Context(), name, nil))
	defer func() { must(client.DeleteContainer(t.Context(), name, nil)) }()
	encoded := &azblob.UploadBufferOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentEncoding: new("gzip")}}
	must(client.UploadBuffer(t.Context(), name, "in/b #1?.json", []byte(`[1, 2]`), nil))
	must(client.UploadBuffer(t.Context(), name, "in/a.json.gz", gzipped(`[1]`), nil))
	must(client.UploadBuffer(t.Context(), name, "in/c.json", gzipped(`[1, 2, 3]`), encoded))
	must(client.UploadBuffer(t.Context(), name, "in/old/d.json", []byte(`[1, 2, 3, 4]`), nil))
	must(client.UploadBuffer(t.Context(), name, "cut.json", []byte(`[1, 2`), nil))
	must(client.UploadBuffer(t.Context(), name, "day [1].json", []byte(`[1]`), nil))
	must(client.UploadBuffer(t.Context(), name, "day 1.json", []byte(`[1, 2]`), nil))
	container := client.ServiceClient().NewContainerClient(name)
	signed := func(allowed sas.ContainerPermissions) string {
		return must(container.GetSASURL(allowed, time.Now().Add(time.Hour), nil))
	}
	readable := signed(sas.ContainerPermissions{Read: true, List: true})
	all := []string{"1 a.json.gz: 1", "2 b #1?.json: 2", "3 c.json: 3"}

	for title, c := range map[string]struct {
		url, connection, pattern, skip string
		want                           []string
		failure                        string
	}{
		"SAS":                  {url: readable, pattern: "in/*", want: all},
		"connection string":    {url: container.URL(), connection: connection, pattern: "in/*", want: all},
		"container by name":    {url: name, connection: connection, pattern: "**/d.json", want: []string{"1 d.json: 4"}},
		"a skipped blob":       {url: readable, pattern: "in/*.json", skip: "in/c.json", want: []string{"1 b #1?.json: 2"}},
		"a name with brackets": {url: readable, pattern: "day [1].json", want: []string{"1 day [1].json: 1"}},
		"brackets as a glob":   {url: readable, pattern: "day [12].json", want: []string{"1 day 1.json: 2"}},
		"an open bracket":      {url: readable, pattern: "day [1.json", failure: "not a valid pattern"},
		"no match":             {url: readable, pattern: "IN/*", failure: "case-sensitive"},
		"cut JSON":             {url: readable, pattern: "cut.json", failure: "blob cut.json"},
		"SAS that cannot list": {url: signed(sas.ContainerPermissions{Read: true}), pattern: "*", failure: "allow read and list"},
		"no such container":    {url: "absent", connection: connection, pattern: "*", failure: "container's name"},
		"Entra ID over http":   {url: container.URL(), pattern: "*", failure: "needs an https URL"},
	} {
		t.Run(title, func(t *testing.T) {
			spec := &providers.Blobs{ContainerURL: c.url, ConnectionString: c.connection, Pattern: func(providers.Scope) (string, error) { return c.pattern, nil }}
			var got []string
			var shown string
			source, err := azureblob.New(spec, format.Options{Format: format.JSON, MaxSize: 1 << 20}, &secret.Set{})
			if err == nil {
				fetch := providers.Fetch{Skip: func(name string, _ int64) bool { return name == c.skip }}
				err = source.Read(t.Context(), fetch, func(doc providers.Document) error {
					count, err := doc.Count()
					got = append(got, fmt.Sprintf("%d %s: %d", doc.Response.Number, doc.Response.Name, count))
					shown += doc.Origin + doc.Response.URL
					return err
				})
			}
			if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Fatalf("error %v, want %q", err, c.failure)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
			if signature := must(url.Parse(c.url)).Query().Get("sig"); signature != "" && strings.Contains(fmt.Sprint(shown, err), url.QueryEscape(signature)) {
				t.Errorf("the SAS shows in %s %v", shown, err)
			}
		})
	}
}
