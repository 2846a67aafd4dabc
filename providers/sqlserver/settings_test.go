package sqlserver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// These tests read connection strings and connect to nothing.

const portal = "Server=tcp:shop.database.example,1433;Initial Catalog=dw;Persist Security Info=False;%sMultipleActiveResultSets=False;" +
	"Encrypt=True;TrustServerCertificate=False;Connection Timeout=30;"

func configured(t *testing.T, url string) msdsn.Config {
	t.Helper()
	settings, err := configure(providers.Connection{URL: url})
	if err == nil {
		_, err = newConnector(settings, nil)
	}
	if err != nil {
		t.Fatalf("%s: %v", url, err)
	}
	return settings
}

func TestAPortalStringIsTakenAsItIs(t *testing.T) {
	s := configured(t, fmt.Sprintf(portal, "User ID=loader;Password=secret;"))
	if s.Host != "shop.database.example" || s.Port != 1433 || s.Database != "dw" || s.User != "loader" || s.PacketSize != 16383 {
		t.Errorf("got %+v", s)
	}
	if s.ConnTimeout != 0 || s.DialTimeout != 30*time.Second {
		t.Errorf("statements time out after %s and connecting after %s", s.ConnTimeout, s.DialTimeout)
	}
	_, err := configure(providers.Connection{URL: fmt.Sprintf(portal, "User ID=loader;Password={your_password};")})
	says(t, err, "put the password in its place")
}

func TestAnyPasswordSurvivesAndIsASecret(t *testing.T) {
	const password = ` a;b="c'}{d='e';`
	for _, url := range []string{
		"sqlserver://me:%20a%3Bb%3D%22c'%7D%7Bd%3D'e'%3B@db.example?database=dw",
		`Server=db.example;User ID=me;Password=" a;b=""c'}{d='e';";Database=dw`,
		`Server=db.example;User ID=me;PWD = ' a;b="c''}{d=''e'';' ;Database=dw`,
	} {
		var secrets secret.Set
		s, err := configure(providers.Connection{URL: url, Secrets: &secrets})
		if err != nil || s.Password != password || s.Database != "dw" || secrets.Scrub(password) != secret.Mask {
			t.Errorf("%s: got the password %q, the database %q and %v", url, s.Password, s.Database, err)
		}
	}
	for _, url := range []string{"sqlserver://me:hunter2/x@db.example", "sqlserver://me:12#hunter2@db.example", "sqlserver://me:12/hunter2@db.example?database=dw"} {
		if _, err := configure(providers.Connection{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestWindowsLoginsAndInstances(t *testing.T) {
	for _, url := range []string{`sqlserver://CORP%5Cme:pw@db.example/EXPRESS?database=dw`, `Data Source=db.example\EXPRESS;Database=dw;UID=CORP\me;PWD=pw`} {
		if s := configured(t, url); s.User != `CORP\me` || s.Host != "db.example" || s.Instance != "EXPRESS" {
			t.Errorf("%s: got %+v", url, s)
		}
	}
}

func TestEncryptionIsCheckedUnlessTheServerIsThisMachine(t *testing.T) {
	for url, want := range map[string]string{
		"sqlserver://db.example":                             "checked",
		"Server=db.example":                                  "checked",
		"sqlserver://db.example?TrustServerCertificate=true": "unchecked",
		"sqlserver://localhost":                              "unchecked",
		"Server=.":                                           "unchecked",
		"sqlserver://127.0.0.1?TrustServerCertificate=false": "checked",
		"sqlserver://db.example?encrypt=disable":             "plain",
	} {
		s, got := configured(t, url), "another kind"
		switch s.Encryption {
		case msdsn.EncryptionDisabled:
			got = "plain"
		case msdsn.EncryptionRequired:
			got = map[bool]string{true: "unchecked", false: "checked"}[s.TLSConfig.InsecureSkipVerify]
		}
		if got != want {
			t.Errorf("%s is %s, want %s", url, got, want)
		}
	}
}

func TestStringsAsOtherToolsWriteThem(t *testing.T) {
	for text, password := range map[string]string{
		`Driver={ODBC Driver 18 for SQL Server};Server=tcp:db.example,1444;Database=dw;Uid=me;Pwd={a;b}}"c};Encrypt=yes;`:       `a;b}"c`,
		`Data Source=db.example, 1444;User ID=me;Password=a"b;Initial Catalog=dw;Authentication=Sql Password;Encrypt=Mandatory`: `a"b`,
		`Server=TCP:db.example:1444;User ID=me;Password={a=b};Database=dw;Authentication=SqlPassword`:                           `{a=b}`,
		"Server = db.example,1444;\r\n  User ID = me;\r\n  Password = \"\"\"\";;\r\n  Database = dw\r\n":                        `"`,
		`SQLServer://me:a@b@db.example:1444?Database=dw`:                                                                        `a@b`,
	} {
		if s := configured(t, text); s.Host != "db.example" || s.Port != 1444 || s.Database != "dw" || s.User != "me" || s.Password != password {
			t.Errorf("%s: got %v", text, s.Parameters)
		}
	}
}

func TestAMisplacedDatabaseDoesNotMeanMaster(t *testing.T) {
	for _, url := range []string{
		"sqlserver://me:pw@db.example:1433/dw", "sqlserver://me:pw@db.example?databse=dw", "sqlserver://me:pw@db.example?db=dw",
		"Server=db.example;InitialCatalog=dw", "Server=db.example;databaseName=dw",
	} {
		_, err := configure(providers.Connection{URL: url})
		says(t, err, "nothing names the database")
	}
}
