package discover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

var (
	errorNames = vocabularyOf("error errors err errormessage errormessages errormsg errmsg errcode errorcode errno errordescription " +
		"errorresponse fault exception")
	outcomeNames = vocabularyOf("ok success successful succeeded issuccess status stat result ack code statuscode httpstatus")
	messageNames = vocabularyOf("message msg statusmessage reason detail information note")
	// Beside these an error has nothing to say, or wraps what it says.
	asideWords   = vocabularyOf("request trace correlation documentation help jsonrpc version type title timestamp path instance")
	wrapperNames = vocabularyOf("body response result status meta header")
	failedWords  = vocabularyOf("false error fail failed failure ko notok denied unauthorized forbidden")
	wellWords    = vocabularyOf("0 200 ok success none noerror noerrors")
)

// fewFields is how many members without a known meaning an error or a wrapper may have.
const fewFields = 2

// An outcome is what a document says of whether its request worked.
type outcome struct {
	failed    bool // in so many words
	suspect   bool // it has a message or a code, which a record may have too
	succeeded bool
	hasID     bool
	fields    int // that have nothing to do with that
}

func (o *outcome) hear(members []tree.Node, depth int) {
	const deepest = 4
	for _, m := range members {
		name, word := squash(m.Name), ""
		if m.Kind == tree.Scalar {
			word = squash(m.Value.Text)
		}
		code, notNumber := strconv.Atoi(word)
		switch {
		case !isFilled(m):
		case errorNames.has(name) && m.Value.Kind == schema.Number: // it may be a count
			o.suspect = o.suspect || complains(m)
		case errorNames.has(name):
			o.failed = o.failed || complains(m)
		case m.Kind == tree.Object && depth < deepest && (len(members) == 1 || wrapperNames.has(name)):
			o.hear(slices.Collect(m.Children()), depth+1)
		case outcomeNames.has(name) && m.Kind == tree.Scalar:
			o.failed = o.failed || failedWords.has(word)
			o.suspect = o.suspect || notNumber == nil && code >= 400
			o.succeeded = o.succeeded || word == "true" || wellWords.has(word)
		case messageNames.has(name):
			o.failed = o.failed || failedWords.has(word)
			o.suspect = o.suspect || complains(m)
		case idWords.has(name):
			o.hasID = true
		case !asideWords.within(m.Name):
			o.fields++
		}
	}
}

// complains reports whether anything in n is more than a way to say that all is well.
func complains(n tree.Node) bool {
	if n.Kind == tree.Scalar || n.Value.Kind == schema.Text && n.Value.Text != "" {
		word := squash(n.Value.Text)
		return word != "" && word != "false" && !wellWords.has(word)
	}
	if code, ok := memberOf(n, "code"); ok && isFilled(code) && !complains(code) {
		return false
	}
	return slices.ContainsFunc(slices.Collect(n.Children()), complains)
}

// refuseFailure keeps an error that came with a good status from being drafted as data.
func (d *discovery) refuseFailure(l list, text string) error {
	document, mostFields := l.document, fewFields
	if document.Kind == tree.Array {
		items := firstOf(document.Children())
		if len(items) != 1 {
			return nil
		}
		document, mostFields = items[0], 0
	}
	var o outcome
	o.hear([]tree.Node{document}, 0)
	_, isCall := memberOf(document, "jsonrpc") // whose id is the request's
	hasRecords := l.rank > sideRank && l.count > 0 && !slices.ContainsFunc(l.path.Names(), errorNames.names)
	switch {
	case l.rank == namedRank && l.count > 0 && errorNames.names(l.path.Last()): // errors are what was asked for
	case hasRecords && o.failed:
		d.warnInDraft("the response reports an error beside its records, so some may be missing", nil)
	case hasRecords, o.hasID && !isCall:
	case o.failed && o.fields <= mostFields, o.suspect && !o.succeeded && o.fields == 0:
		return fmt.Errorf("it holds an error, and no records: %s\nMend the request or the credentials. If this is the data, name $ as its records, as with -records='$'", d.excerpt(text))
	}
	return nil
}

// excerpt is the start of a text on one line, without secrets.
func (d *discovery) excerpt(text string) string {
	const masked = 64 << 10 // so much more than is shown that no secret is cut first
	text = d.project.Secrets.Scrub(text[:min(len(text), masked)])
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))
}
