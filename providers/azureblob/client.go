package azureblob

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

const longestSilence = time.Minute

// impatient is a connection that gives up on a silent server. The SDK then
// sends its request again, or resumes its download.
type impatient struct {
	net.Conn
	patience time.Duration
}

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // if it is closed, the read says so
	return c.Conn.Read(p)
}

// Write also extends the read that has been waiting since the last response.
func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}

func newTransport(patience time.Duration) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// A blob's bytes must arrive as stored, or a broken download could not resume at an offset.
	transport.DisableCompression = true
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatient{conn, patience}, nil
	}
	return transport
}

// connect signs in with a connection string, else with the URL's SAS, else with Entra ID. It sends nothing.
func connect(spec *providers.Blobs, secrets *secret.Set) (*container.Client, error) {
	address, err := url.Parse(spec.ContainerURL)
	if err != nil {
		return nil, errors.New("container_url is not a URL such as https://ACCOUNT.blob.core.windows.net/CONTAINER")
	}
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: &http.Client{Transport: newTransport(longestSilence)}}}

	signature := address.Query().Get("sig")
	secrets.Add(signature)
	switch {
	case spec.ConnectionString != "":
		for setting := range strings.SplitSeq(spec.ConnectionString, ";") {
			if name, value, _ := strings.Cut(setting, "="); name == "AccountKey" || name == "SharedAccessSignature" {
				secrets.Add(value)
			}
		}
		client, err := container.NewClientFromConnectionString(spec.ConnectionString, path.Base(address.Path), options)
		if err != nil {
			return nil, fmt.Errorf("connection_string cannot be read (%w): copy it whole from the storage account's access keys", err)
		}
		return client, nil
	case signature != "":
		return container.NewClientWithNoCredential(spec.ContainerURL, options)
	case address.Scheme != "https":
		return nil, errors.New("container_url has no SAS and there is no connection_string, so decant would sign in with Entra ID, which needs an https URL")
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, fmt.Errorf("cannot sign in with Entra ID: %w", err)
	}
	return container.NewClient(spec.ContainerURL, credential, options)
}

// explain replaces the SDK's dump of a response with what to change.
func explain(err error) error {
	response, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	advice := ""
	switch {
	case bloberror.HasCode(err, bloberror.ContainerNotFound):
		advice = ". Check the container's name, which ends container_url"
	case bloberror.HasCode(err, bloberror.ConditionNotMet):
		advice = ". The blob changed while it was read; run again"
	case response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized:
		advice = ". A SAS must be unexpired and allow read and list, a key must be the account's current one, " +
			"and an Entra ID login needs the role Storage Blob Data Reader"
	}
	return fmt.Errorf("the storage account answered %d %s%s", response.StatusCode, response.ErrorCode, advice)
}
