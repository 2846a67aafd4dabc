package sqlserver

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
)

const (
	defaultPort = 1433

	scheme    = "sqlserver://"
	urlAdvice = "write sqlserver://USER:PASSWORD@HOST:1433?database=NAME, and percent-encode any of @ : / ? # % in the password"
)

var (
	portalPasswords = []string{"{your_password}", "{your_password_here}", "your_password_here"}
	cutLogin        = lazy.Regexp(`^sqlserver://[^@/#?]*[/#][^?]*@`)
	likeDatabase    = lazy.Regexp(`^(db|dat)|(base|catalog)$`)
)

// configure reads a URL or connection string, and fills in decant's defaults.
func configure(c providers.Connection) (msdsn.Config, error) {
	text, advice := strings.TrimSpace(c.URL), "write Server=HOST,1433;Database=NAME;User ID=USER;Password=PASSWORD, with double quotes around a password that holds a semicolon"
	isURL := strings.HasPrefix(strings.ToLower(text), scheme)
	if isURL {
		text, advice = scheme+text[len(scheme):], urlAdvice
	} else if !strings.HasPrefix(text, "odbc:") {
		text = normalADO(text)
	}
	given, err := msdsn.Parse(text)
	p := given.Parameters
	for _, name := range []string{msdsn.Password, msdsn.ChangePassword, "systemtoken", "clientassertion", "userassertion"} {
		c.Secrets.Add(p[name])
	}
	if cutLogin.MatchString(text) {
		err = errors.New("a / or # comes before the @") // the driver would show part of the password as a port or instance
	}
	if err == nil {
		err = checkDatabase(given, isURL)
	}
	if err != nil {
		return given, fmt.Errorf("cannot read the SQL Server url: %w; %s", err, advice)
	}
	if slices.Contains(portalPasswords, p[msdsn.Password]) {
		return given, errors.New("the connection string still holds the Azure portal's {your_password}; put the password in its place, without the braces")
	}
	if err := errors.Join(settleTransport(p, runtime.GOOS == "windows"), settleLogin(p)); err != nil {
		return given, err
	}
	byDefault(p, msdsn.AppName, "decant")
	// The driver would apply this to every read, and so cut off long statements.
	if timeout, ok := p[msdsn.ConnectionTimeout]; ok {
		byDefault(p, msdsn.DialTimeout, timeout)
		delete(p, msdsn.ConnectionTimeout)
	}
	p[msdsn.LogParam] = strconv.Itoa(int(msdsn.LogMessages)) // for printLogger
	// Either would change the values that decant reads and writes.
	delete(p, msdsn.Timezone)
	delete(p, msdsn.GuidConversion)
	return msdsn.Parse(connectionString(p))
}

func byDefault(settings map[string]string, name, value string) {
	if _, ok := settings[name]; !ok {
		settings[name] = value
	}
}

// checkDatabase refuses a database named where the driver does not look. The
// tables would go to the login's default one, which is usually master.
func checkDatabase(given msdsn.Config, isURL bool) error {
	if given.Database != "" {
		return nil
	}
	if isURL && given.Instance != "" {
		return errors.New("its path names an instance of the server, and nothing names the database")
	}
	for name := range given.Parameters {
		if name != msdsn.Database && likeDatabase.MatchString(name) {
			return fmt.Errorf("%q is no setting, and nothing names the database", name)
		}
	}
	return nil
}

// connectionString writes settings in the one form that can hold any value.
func connectionString(settings map[string]string) string {
	text := "odbc:"
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		text += name + "={" + strings.ReplaceAll(settings[name], "}", "}}") + "};"
	}
	return text
}

var (
	adoSetting  = lazy.Regexp(`([^=;]+)=\s*(?:("(?:[^"]|"")*"|'(?:[^']|'')*')\s*(?:;|$)|([^;]*))`)
	odbcSetting = lazy.Regexp(`([^=;]+)=\s*(?:(\{(?:[^}]|\}\})*\})\s*(?:;|$)|([^;]*))`)
	odbcDriver  = lazy.Regexp(`(?i)(^|;)\s*driver\s*=`)
	serverName  = lazy.Regexp(`(?i)^(server|data source|address|addr|network address)$`)
	hostAndPort = lazy.Regexp(`(?i)^(?:tcp:)?\s*([^,:]+?)\s*[,:]\s*([0-9]+)$`)
)

// normalADO rewrites a connection string for the driver, which knows neither
// single quotes, a quote within a value, ODBC's braces nor "host, 1433".
func normalADO(text string) string {
	setting := adoSetting
	if odbcDriver.MatchString(text) {
		setting = odbcSetting
	}
	var normal strings.Builder
	for _, match := range setting.FindAllStringSubmatch(text, -1) {
		name, value := strings.TrimSpace(match[1]), strings.TrimSpace(match[3])
		if quoted := match[2]; quoted != "" {
			closing := quoted[len(quoted)-1:]
			value = strings.ReplaceAll(quoted[1:len(quoted)-1], closing+closing, closing)
		}
		if serverName.MatchString(name) {
			value = hostAndPort.ReplaceAllString(value, "tcp:$1,$2")
		}
		normal.WriteString(name + `="` + strings.ReplaceAll(value, `"`, `""`) + `";`)
	}
	return normal.String()
}
