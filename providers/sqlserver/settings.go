package sqlserver

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
)

const (
	defaultPort = 1433
	// largestPacket is the most that an encrypted connection allows.
	largestPacket = "16383"
)

// singleQuoted finds an ADO value in single quotes, which the driver does not know.
var singleQuoted = regexp.MustCompile(`=\s*(?:"(?:[^"]|"")*"|'((?:[^']|'')*)'\s*(;|$)|[^;]*)`)

// configure reads a URL or connection string, and fills in decant's defaults.
func configure(c providers.Connection) (msdsn.Config, error) {
	text := strings.TrimSpace(c.URL)
	if !strings.HasPrefix(text, "sqlserver://") && !strings.HasPrefix(text, "odbc:") {
		text = singleQuoted.ReplaceAllStringFunc(text, doubleQuoted)
	}
	given, err := msdsn.Parse(text)
	p := given.Parameters
	sqlrun.Conceal(c, p[msdsn.Password], p[msdsn.ChangePassword], p["systemtoken"], p["clientassertion"], p["userassertion"])
	if err != nil {
		return given, fmt.Errorf("cannot read the SQL Server url: %w; write sqlserver://USER:PASSWORD@HOST:1433?database=NAME, and percent-encode any of @ : / ? # %% in the password", err)
	}
	if p[msdsn.Password] == "{your_password}" {
		return given, errors.New("the connection string still holds the Azure portal's {your_password}; put the password in its place, without the braces")
	}
	byDefault := func(name, value string) {
		if _, ok := p[name]; !ok {
			p[name] = value
		}
	}
	byDefault(msdsn.AppName, "decant")
	byDefault(msdsn.PacketSize, largestPacket)
	// Left alone, the driver encrypts only the login and trusts any certificate.
	byDefault(msdsn.Encrypt, "true")
	if isLoopback(given.Host) {
		byDefault(msdsn.TrustServerCertificate, "true")
	}
	// The driver would apply this to every read, and so cut off long statements.
	if timeout, ok := p[msdsn.ConnectionTimeout]; ok {
		byDefault(msdsn.DialTimeout, timeout)
		delete(p, msdsn.ConnectionTimeout)
	}
	// Either would change the values that decant reads and writes.
	delete(p, msdsn.Timezone)
	delete(p, msdsn.GuidConversion)
	return msdsn.Parse(connectionString(p))
}

func doubleQuoted(assignment string) string {
	parts := singleQuoted.FindStringSubmatch(assignment)
	if parts[1] == "" {
		return assignment
	}
	return `="` + strings.NewReplacer(`''`, `'`, `"`, `""`).Replace(parts[1]) + `"` + parts[2]
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// connectionString spells settings in the one form that can hold any value.
func connectionString(settings map[string]string) string {
	text := "odbc:"
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		text += name + "={" + strings.ReplaceAll(settings[name], "}", "}}") + "};"
	}
	return text
}
