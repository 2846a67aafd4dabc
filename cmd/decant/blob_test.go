package main

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/rogpeppe/go-internal/testscript"
)

// upload makes the story's container on first use.
func (s *story) upload(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: upload FILE BLOB")
	}
	if s.container == nil {
		s.makeContainer(ts)
	}
	_, err := s.container.NewBlockBlobClient(args[1]).UploadBuffer(context.Background(), []byte(ts.ReadFile(args[0])), nil)
	ts.Check(err)
}

func (s *story) makeContainer(ts *testscript.TestScript) {
	connection := os.Getenv("DECANT_TEST_AZURITE")
	if connection == "" {
		s.t.Skip("NOT TESTED on Azurite: DECANT_TEST_AZURITE, its connection string, is not set")
	}
	name := "story" + strings.ToLower(rand.Text())
	client, err := container.NewClientFromConnectionString(connection, name, nil)
	ts.Check(err)
	_, err = client.Create(context.Background(), nil)
	ts.Check(err)
	ts.Defer(func() { _, _ = client.Delete(context.Background(), nil) })
	signed, err := client.GetSASURL(sas.ContainerPermissions{Read: true, List: true}, time.Now().Add(time.Hour), nil)
	ts.Check(err)
	address, err := url.Parse(signed)
	ts.Check(err)
	s.container = client
	ts.Setenv("CONTAINER", name)
	ts.Setenv("CONNECTION", connection)
	ts.Setenv("SAS_URL", signed)
	ts.Setenv("SIGNATURE", address.Query().Get("sig"))
}
