package expr

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers/schema"
)

// attempt reads the attributes of request, which are as they go on the wire.
var attempt = map[string]func(*own.Attempt) Value{
	"method":  func(a *own.Attempt) Value { return String(a.Method) },
	"host":    func(a *own.Attempt) Value { return String(a.Host) },
	"path":    func(a *own.Attempt) Value { return String(a.Path) },
	"query":   func(a *own.Attempt) Value { return String(a.Query) },
	"body":    func(a *own.Attempt) Value { return String(a.Body) },
	"nonce":   func(a *own.Attempt) Value { return String(a.Nonce) },
	"time":    func(a *own.Attempt) Value { return String(a.Time.UTC().Format("2006-01-02T15:04:05Z")) },
	"unix":    func(a *own.Attempt) Value { return longNumber(a.Time.Unix()) },
	"unix_ms": func(a *own.Attempt) Value { return longNumber(a.Time.UnixMilli()) },
}

func longNumber(n int64) Value { return Value{Kind: schema.Number, Text: strconv.FormatInt(n, 10)} }

// ofAttempt is unknown until there is a request, even where the control row is known.
func ofAttempt(name string, unknown Value) Node {
	return func(f Frame) (Value, error) {
		if f.Attempt == nil {
			return unknown, nil
		}
		return attempt[name](f.Attempt), nil
	}
}

// keyEncodings are the ways in which an API may hand out a binary key.
var keyEncodings = map[string]func(string) ([]byte, error){
	"text": func(key string) ([]byte, error) { return []byte(key), nil },
	"hex":  func(key string) ([]byte, error) { return hex.DecodeString(strings.TrimSpace(key)) },
	"base64": func(key string) ([]byte, error) {
		standard := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(strings.TrimSpace(key))
		return base64.RawStdEncoding.DecodeString(standard)
	},
}

// hmacSHA256 is no function of cty's, which would compose the characters of the text before they are signed.
func hmacSHA256(encode func([]byte) string) func(call) (Value, error) {
	return func(c call) (Value, error) {
		result, isKnown := derived(c.args...), true
		result.reads = derived(c.args[0]).reads // a column that is only signed is no part of a credential
		for _, arg := range c.args {
			if arg.Known() && !arg.IsPlain() {
				return c.fail("%s() needs text, and is given %s.", c.Name, arg.Describe())
			}
			isKnown = isKnown && arg.Known()
		}
		encoding := String("text")
		if len(c.args) > 2 {
			encoding = c.args[2]
		}
		decode := keyEncodings[strings.ToLower(encoding.Text)]
		if decode == nil && encoding.Known() {
			return c.fail(`The third argument says how the key is written: "text", "hex" or "base64".`)
		}
		if decode == nil || !c.args[0].Known() {
			return result, nil
		}
		key, err := decode(c.args[0].Text)
		switch {
		case err != nil:
			return c.fail("The key is not valid %s.", encoding.Text)
		case len(key) == 0:
			return c.fail("The key is empty. Check the variable that supplies it.")
		case isKnown:
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(c.args[1].Text))
			result.Kind, result.Text = schema.Text, encode(mac.Sum(nil))
		}
		return result, nil
	}
}

func (c call) base64sha256() (Value, error) {
	return c.onText(func(v Value) (Value, error) {
		sum := sha256.Sum256([]byte(v.Text))
		v.Text = base64.StdEncoding.EncodeToString(sum[:])
		return v, nil
	})
}
