package curl

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decant/decant/internal/propertytest"
)

func TestMain(m *testing.M) { propertytest.Main(m, 500) }

func spelled(c *Command) string {
	return fmt.Sprintf("%s %s %v %s", c.Method, c.URL, c.Headers, c.Body)
}

func TestOneRequestInEveryQuoting(t *testing.T) {
	const want = `POST https://shop.example/find?page[size]=5&$top=1%20 [{X-Key k'1}] {"q":"a\n\"b\" & 100%!"}`
	for name, command := range map[string]string{
		"Chrome, bash": `curl 'https://shop.example/find?page\[size\]=5&$top=1%20' \
  -H $'X-Key: k\'1' \
  --data-raw $'{"q":"a\\n\\"b\\" & 100%\u0021"}' \
  --compressed`,
		"Chrome, cmd": `curl ^"https://shop.example/find?page^\[size^\]=5^&^$top=1^%^20^" ^
  -H ^"X-Key: k'1^" ^
  --data-raw ^"^{^\^"q^\^":^\^"a^\^\n^\^\^\^"b^\^\^\^" ^& 100^%^!^\^"^}^"`,
		"Firefox, bash": `curl 'https://shop.example/find?page[size]=5&$top=1%20' --globoff -X POST -H $'X-Key: k\'1' --data-raw $'{"q":"a\\n\\"b\\" & 100%\041"}'`,
		"cmd, doubled":  `curl "https://shop.example/find?page[size]=5&$top=1"%"20" -H "X-Key: k'1" --data "{""q"":""a\n\\""b\\"" & 100"%"!""}"`,
		"Postman": `curl --location --request POST 'https://shop.example/find?page[size]=5&$top=1%20' \
--header 'X-Key: k'\''1' \
--data '{"q":"a\n\"b\" & 100%!"}'`,
		"PowerShell":         "curl.exe 'https://shop.example/find?page[size]=5&$top=1%20' `\r\n -H 'X-Key: k''1' `\r\n -d '{\"q\":\"a\\n\\\"b\\\" & 100%!\"}'\r\n",
		"PowerShell, double": "PS C:\\work> curl \"https://shop.example/find?page[size]=5&`$top=1%20\" -H \"X-Key: k'1\" -d \"{`\"q`\":`\"a\\n\\`\"b\\`\" & 100%!`\"}\"",
		"a manual": "```sh\n# Find\n$ curl -sSLXPOST \"https://shop.example/find?page[size]=5&$top=1%20\" \\ \n\u00a0 -H\"X-Key: k'1\" \\ " +
			`-d "{\"q\":\"a\\n\\\"b\\\" & 100%!\"}" | jq .` + "\n```\n",
	} {
		if c, err := Parse(command); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if spelled(c) != want {
			t.Errorf("%s:\n got %s\nwant %s", name, spelled(c), want)
		}
	}
}

func TestOptions(t *testing.T) {
	for command, want := range map[string]string{
		`curl https://h/a?x=1&y=2;z`:                                         `GET https://h/a?x=1&y=2;z [] `,
		`curl -G https://h/a?x=1 -d y=2 --data-urlencode 'q=a b&c'`:          `GET https://h/a?x=1&y=2&q=a+b%26c [] `,
		`curl https://h -u key: -d a=1 -d b=2;`:                              `POST https://key:@h [] a=1&b=2`,
		`curl --url=https://h -b a=1 -H 'cookie: b=2' -H 'Accept:' -A me`:    `GET https://h [{Cookie a=1; b=2} {User-Agent me}] `,
		`curl https://h --json '{"a":' --json 1} -H 'Accept: */*' -o f`:      `POST https://h [{Accept */*} {Content-Type application/json}] {"a":1}`,
		`curl -X GET https://h -d "{\"query\":\"query($id: ID)\"}" > out`:    `GET https://h [] {"query":"query($id: ID)"}`,
		`curl.exe https://h -d '{\"a\":1}'`:                                  `POST https://h [] {"a":1}`,
		`curl "https://h/caf%C3%A9%20" --oauth2-bearer t -u a:b`:             `GET https://h/caf%C3%A9%20 [{Authorization Bearer t}] `,
		`curl https://h -d $'\ud83d\ude00\xc3\xa9' -H 'Secret: $(id) $HOME'`: `POST https://h [{Secret $(id) $HOME}] 😀é`,
	} {
		if c, err := Parse(command); err != nil {
			t.Errorf("%s: %v", command, err)
		} else if spelled(c) != want {
			t.Errorf("%s:\n got %s\nwant %s", command, spelled(c), want)
		}
	}
}

func TestRefusalsNameTheCauseAndNoValue(t *testing.T) {
	for command, want := range map[string]string{
		`curl https://h -H "Key: $PLANTED"`:       "expands nothing",
		`curl https://h -H "Key: $planted"`:       "expands nothing",
		`curl https://h -H "Key: $env:planted"`:   "expands nothing",
		`curl https://h/$(planted)`:               "expands nothing",
		"curl https://h/`planted`":                "expands nothing",
		`curl.exe https://h -H "Key: %PLANTED%"`:  "expands nothing",
		`curl https://h -H 'Key: {{planted}}'`:    "placeholder",
		`curl https://h -H 'Key: planted`:         "not closed",
		`curl https://h -H “Key: planted”`:        "typographic",
		`curl https://h -H Key: planted`:          "lost its quotes",
		`curl https://h -H planted`:               "a name and a value",
		`curl https://h -H $'A: planted\r\nB: c'`: "one line",
		`curl https://h -d @planted`:              "opens none",
		`curl https://h -b planted`:               "opens none",
		`curl https://h -u planted`:               "lacks the password",
		`curl https://h -F a=planted`:             "multipart",
		`curl https://h -x http://planted`:        "HTTPS_PROXY",
		`curl https://h --heder=planted`:          "Did you mean --header?",
		`curl https://h -Yplanted`:                "option -Y;",
		`curl https://h --Planted_1`:              "is no option",
		`curl https://h -H`:                       "needs a value",
		`curl https://h --ntlm`:                   "needs -u",
		`curl https://h ; curl https://planted`:   "several curl commands",
		"curl https://h\ncurl https://planted":    "several curl commands",
		`curl h/planted`:                          "must begin with",
		`curl file:///planted`:                    "cannot be read",
		`curl https://a:planted%@h`:               "cannot be read",
		`curl`:                                    "no URL",
		`Invoke-WebRequest -Uri https://planted`:  "Copy as cURL",
		"curl " + strings.Repeat("a", MostBytes):  "longer than",
	} {
		_, err := Parse(command)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToLower(err.Error()), "planted") {
			t.Errorf("%.60s: got %v, want %q", command, err, want)
		}
	}
}

func TestQuotedBodiesComeBack(t *testing.T) {
	needsCaret := regexp.MustCompile(`[^a-z ]`)
	quotings := map[string]func(string) string{
		"curl https://h \\\n --data-raw ":    func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" },
		"curl.exe https://h `\n --data-raw ": func(s string) string { return `'"` + strings.ReplaceAll(s[1:], "'", "''") + "'" },
		"curl https://h ^\n --data-raw ": func(s string) string {
			s = needsCaret.ReplaceAllString(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s), "^$0")
			return `^"` + strings.ReplaceAll(s, "\n", "\n\n") + `^"`
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		body := `"` + rapid.StringOf(rapid.RuneFrom([]rune("an \n'\"\\`^$%&|;#!é"))).Draw(t, "body")
		for start, quote := range quotings {
			if c, err := Parse(start + quote(body)); err != nil || c.Body != body {
				t.Fatalf("%s%s gives %+v, %v", start, quote(body), c, err)
			}
		}
		_, _ = Parse("curl " + body[1:]) // it must not panic
		_, _ = Parse("curl.exe " + body[1:])
	})
}
