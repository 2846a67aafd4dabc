package config

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/testfile"
)

// This file gives a test what takes the place of secrets, and of the project's own files and databases.

var (
	namesURL  = lazy.Regexp(`(?i)(url|uri|endpoint)($|-)`)
	notInHost = lazy.Regexp(`[^a-z0-9]+`)
)

// standIn is the text for the secret of that name.
func standIn(name string) string {
	if namesURL.MatchString(name) {
		return standInURL(name)
	}
	return "test-" + name
}

func (s *shared) standIn(name string) string { return s.madeUp(standIn(name)) }

// madeUp notes a secret that is only the test's. No message masks a whole URL.
func (s *shared) madeUp(text string) string {
	if !isHTTP(text) {
		s.Test.Run.MadeUp.Add(text)
	}
	return text
}

func standInURL(name string) string {
	return "https://" + strings.Trim(notInHost.ReplaceAllString(strings.ToLower(name), "-"), "-") + ".example"
}

// isTest is false for a recording, which needs the real secrets.
func (s *shared) isTest() bool { return s.Test != nil && s.Test.Path != "" }

// prepareForTest gives env() stand-ins in a test, and watches it in a recording.
func (s *shared) prepareForTest(env *expr.Env) {
	getenv := env.Getenv
	switch {
	case getenv == nil:
	case s.isTest():
		env.StandIn = s.standIn
		env.Getenv = func(name string) (string, bool) {
			s.test.asked.Store(name, true)
			return getenv(name)
		}
	case s.Test != nil:
		env.Getenv = func(name string) (string, bool) {
			value, ok := getenv(name)
			if ok {
				s.noteEnv(name, value)
			}
			return value, ok
		}
	}
}

// fillForTest gives a variable the test file's value, or a stand-in, or says where its value belongs.
func (v *variable) fillForTest() {
	attr := v.test.variables[v.name]
	switch {
	case attr != nil:
		isBlock := func(reference hcl.Traversal) bool { return slices.Contains(blockRoots, reference.RootName()) }
		namesBlocks := slices.ContainsFunc(attr.Expr.Variables(), isBlock)
		value := v.test.compile(attr.Expr, scope{literal: !namesBlocks, references: namesBlocks}).preview
		if v.isSecret {
			value.Leaves(func(leaf expr.Value) { v.madeUp(leaf.Text) })
		}
		v.set(func() expr.Value { return value }, "This value", attr.Expr.Range(), false)
	case v.given != nil && (!v.isSecret || v.isInput || v.origin == "The default"): // a file of secrets is not in CI
	case v.nullable && v.isGivenAs("source", "auth"): // the sources then send no credentials
		v.standIn = new(expr.Null)
	case v.isSecret, v.isGivenAs("database", "url"):
		v.standIn = new(expr.StandIn(v.constraint, v.name, v.shared.standIn))
	default:
		v.unsure["default"] = true
		v.fail(v.syntax.DefRange(), "No value for variable", "Give %s a value in %s: variables { %s = ... }. A test does not read the environment.", v.address, v.Test.Path, v.name)
	}
}

// isGivenAs reports whether a block of that type has argument = var.NAME.
func (v *variable) isGivenAs(blockType, argument string) bool {
	return slices.ContainsFunc(v.blocks[blockType], func(b *hclsyntax.Block) bool {
		attr := b.Body.Attributes[argument]
		return attr != nil && v.source(attr.Expr.Range()) == v.address.String()
	})
}

// overridden returns what an argument is in a test, whatever is written there.
func (b *block) overridden(a *language.Argument) (text string, ok bool) {
	switch {
	case b.Test == nil:
		return "", false
	case b.syntax.Type == "database" && a.Name == "url":
		return b.testDatabaseURL(), true
	case b.syntax.Type == "database" && a.Name == "own_schema":
		return "", true
	case !b.isTest():
		return "", false
	case b.syntax.Type == "tls":
		return "", true
	case b.syntax.Type == "source" && a.IsSensitive():
		return standIn(a.Name), b.readsFile(a.Name)
	case b.syntax.Type != "auth":
		return "", false
	case a.Name == "token_file":
		return filepath.Join(b.Test.Scratch, "tokens.json"), true
	case a.Name == "private_key" && b.attribute(a.Name) != nil:
		return testKey(), true
	case a.Name == "refresh_token" && b.attribute(a.Name) == nil: // as if decant login had been run
		return standIn(a.Name), true
	}
	return standIn(a.Name), a.IsSensitive() && b.readsFile(a.Name)
}

// testDatabaseURL is a file of the scratch folder. Blocks whose url is written alike share one.
func (b *block) testDatabaseURL() string {
	first := slices.IndexFunc(b.blocks["database"], func(other *hclsyntax.Block) bool {
		url := other.Body.Attributes["url"]
		return url != nil && b.source(url.Expr.Range()) == b.source(b.at("url"))
	})
	return "sqlite:" + filepath.Join(b.Test.Scratch, strconv.Itoa(first)+".db")
}

func (b *block) readsFile(name string) bool {
	attr := b.attribute(name)
	return attr != nil && slices.ContainsFunc(callsIn(attr.Expr), func(call *hclsyntax.FunctionCallExpr) bool { return call.Name == "file" })
}

// testKey signs the assertions of a test, which go nowhere.
func testKey() string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	encoded, _ := x509.MarshalPKCS8PrivateKey(key) // it takes every Ed25519 key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// noteGiven tells a recording of a variable's value, unless that is its default.
func (v *variable) noteGiven(value expr.Value) {
	if v.Test == nil || v.isTest() || v.caller != nil || v.given == nil || v.origin == "The default" || !value.WhollyKnown() {
		return
	}
	given := testfile.Given{Name: v.name, StandIns: map[string]string{}}
	value.Leaves(func(leaf expr.Value) { v.hideConnection(leaf.Text) })
	if v.isSecret || namesServer(value.Text) {
		value = value.Disguised(v.name, func(name, real string) string {
			given.StandIns[real] = "test-" + name
			if isHTTP(real) {
				given.StandIns[real] = standInURL(name)
			}
			return given.StandIns[real]
		})
	}
	given.JSON = string(value.AppendJSON(nil))
	v.Test.Given = append(v.Test.Given, given)
}

// namesServer reports whether text is a database's URL. A recording does not evaluate
// the argument that would have told of its password.
func namesServer(text string) bool {
	kind := kinds.DatabaseAt(text)
	return kind.Name != "" && !kind.InFile
}

// noteEnv tells a recording of an environment variable that env() has read.
func (s *shared) noteEnv(name, value string) {
	if namesServer(value) {
		s.secrets.Add(value)
	}
	s.cache.mu.Lock() // env() may be called during a load
	defer s.cache.mu.Unlock()
	if !slices.ContainsFunc(s.Test.Given, func(g testfile.Given) bool { return g.IsEnv && g.Name == name }) {
		json := string(expr.String(value).AppendJSON(nil))
		s.Test.Given = append(s.Test.Given, testfile.Given{Name: name, IsEnv: true, JSON: json, StandIns: map[string]string{value: standIn(name)}})
	}
}
