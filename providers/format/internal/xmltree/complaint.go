package xmltree

import (
	"encoding/xml"

	"github.com/antchfx/xpath"

	"github.com/decant/decant/providers/format/internal/complaint"
)

// An error element is the root, a child of it, or in a wrapper that is.
const deepestComplaint = 3

const longestComplaint = 64 << 10

// listener gathers the words of the first error element that has any. It works
// on tokens, since a stream does not keep such an element.
type listener struct {
	depth int // of the open error element, or 0
	words []byte
	heard string

	records *pattern // if known; what a record says of errors is its own data
	states  [deepestComplaint + 1]states
	muted   int // the depth of the open record, or 0
}

// isRecord must be asked of each start tag. The root is heard even as a
// record, and so is an error element that only a wildcard takes for one.
func (l *listener) isRecord(name xml.Name, depth int) bool {
	if l.records == nil || depth > deepestComplaint {
		return false
	}
	l.states[0] = 1
	l.states[depth] = l.records.enter(l.states[depth-1], &Node{kind: xpath.ElementNode, Name: name})
	isNamed := l.records.steps[len(l.records.steps)-1].test.local != ""
	return depth > 1 && l.records.isRecord(l.states[depth]) && (isNamed || !complaint.IsName(name.Local))
}

func (l *listener) start(tag xml.StartElement, depth int) {
	if l.muted > 0 {
		return
	}
	if l.isRecord(tag.Name, depth) {
		l.muted, l.depth, l.words = depth, 0, nil
		return
	}
	if l.depth == 0 && l.heard == "" && depth <= deepestComplaint && (complaint.IsName(tag.Name.Local) || tag.Name.Local == "Fault") {
		l.depth = depth
	}
	for _, a := range tag.Attr {
		if l.depth == 0 && l.heard == "" && depth < deepestComplaint && complaint.IsName(a.Name.Local) && complaint.IsValue(a.Value) {
			l.heard = a.Name.Local + ": " + a.Value[:min(len(a.Value), longestComplaint)]
		}
		if a.Name.Space == "" && a.Name.Local != "xmlns" {
			l.text([]byte(a.Value))
		}
	}
}

func (l *listener) text(text []byte) {
	if l.depth > 0 && len(l.words) < longestComplaint && complaint.IsValue(string(text)) {
		l.words = append(append(l.words, ' '), text[:min(len(text), longestComplaint)]...)
	}
}

func (l *listener) end(name string, depth int) {
	if depth == l.muted {
		l.muted = 0
	}
	if depth != l.depth {
		return
	}
	l.depth = 0
	if len(l.words) > 0 {
		l.heard = "<" + name + ">" + string(l.words)
	}
}

// Complaint is what the first error element near the root says, or "".
func (b *builder) Complaint() string { return b.listener.heard }
