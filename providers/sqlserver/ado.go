package sqlserver

import (
	"regexp"
	"strings"
)

var (
	adoSetting  = regexp.MustCompile(`([^=;]+)=\s*(?:("(?:[^"]|"")*"|'(?:[^']|'')*')\s*(?:;|$)|([^;]*))`)
	odbcSetting = regexp.MustCompile(`([^=;]+)=\s*(?:(\{(?:[^}]|\}\})*\})\s*(?:;|$)|([^;]*))`)
	odbcDriver  = regexp.MustCompile(`(?i)(^|;)\s*driver\s*=`)
	serverName  = regexp.MustCompile(`(?i)^(server|data source|address|addr|network address)$`)
	hostAndPort = regexp.MustCompile(`(?i)^(?:tcp:)?\s*([^,:]+?)\s*[,:]\s*([0-9]+)$`)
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
