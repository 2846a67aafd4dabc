package xmltree

import "github.com/decant/decant/providers/format/internal/complaint"

// An error element is the root, a child of it, or in a wrapper that is.
const deepestComplaint = 3

const longestComplaint = 64 << 10

// listener gathers the words of the first error element that has any. It hears
// them as they are read, since a stream does not keep such an element.
type listener struct {
	open   *Node // the error element
	record *Node // what a record says of errors is its own data
	words  []byte
	heard  string
}

// start hears an element's start tag. The root is heard even as a record, and
// so is an error element that only a wildcard takes for one.
func (l *listener) start(element *Node, depth int, records pattern, state states) {
	if l.record != nil {
		return
	}
	name, isNearRoot := element.Name.Local, depth <= deepestComplaint
	if isNearRoot && depth > 1 && records.isRecord(state) && (records.isNamed() || !complaint.IsName(name)) {
		l.record, l.open, l.words = element, nil, nil
		return
	}
	if l.isWaiting() && isNearRoot && (complaint.IsName(name) || name == "Fault") {
		l.open = element
	}
	for a := element.firstAttribute(); a != nil; a = a.nextAttribute {
		if l.isWaiting() && depth < deepestComplaint && complaint.IsName(a.Name.Local) && complaint.IsValue(a.text) {
			l.heard = a.Name.Local + ": " + a.text[:min(len(a.text), longestComplaint)]
		}
		if a.Name.Space == "" {
			l.text(a.text)
		}
	}
}

func (l *listener) isWaiting() bool { return l.open == nil && l.heard == "" }

func (l *listener) text(text string) {
	if l.open != nil && len(l.words) < longestComplaint && complaint.IsValue(text) {
		l.words = append(append(l.words, ' '), text[:min(len(text), longestComplaint)]...)
	}
}

func (l *listener) end(element *Node) {
	switch element {
	case l.record:
		l.record = nil
	case l.open:
		l.open = nil
		if len(l.words) > 0 {
			l.heard = "<" + element.Name.Local + ">" + string(l.words)
		}
	}
}

// Complaint is what the first error element near the root says, or "".
func (b *builder) Complaint() string { return b.listener.heard }
