package discover

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/decant/decant/internal/tree"
)

var (
	// envelopeWords are in the names of what a response says about itself.
	envelopeWords = vocabularyOf("status success ok message msg error errors warning warnings count total page pages paging pagination limit offset size " +
		"next previous prev cursor token more version kind etag object type took time timestamp generated request trace correlation api meta metadata " +
		"info link links url href self title description copyright license context odata schema jsonrpc help")
	// containerWords end the name of an object that is no record itself.
	containerWords = vocabularyOf("response result return body envelope payload root document list collection set export report feed channel catalog page")
	partWords      = vocabularyOf("lines line positions position")
	// settingWords are in the names of codes that repeat what was asked for, and so are no record's key.
	settingWords = vocabularyOf("country currency language lang locale region market postal zip query search")
)

// beside yields the members of the document outside the list, each object before its own.
func (l list) beside() iter.Seq2[tree.Path, tree.Node] {
	return func(yield func(tree.Path, tree.Node) bool) {
		if len(l.path) > 0 && l.notation.Enveloped {
			l.walkBeside(l.document, nil, yield)
		}
	}
}

func (l list) walkBeside(n tree.Node, at tree.Path, yield func(tree.Path, tree.Node) bool) bool {
	leadsToList := len(at) < len(l.path) && slices.Equal(at, l.path[:len(at)])
	if len(at) == listDepth || leadsToList && l.path[len(at)].Many() {
		return true
	}
	index := 0
	for child := range n.Children() {
		here := at.To(child.Name)
		if n.Kind == tree.Array {
			here = at.Then(tree.Item(index))
		}
		index++
		isOnWay := leadsToList && here[len(at)] == l.path[len(at)]
		if !isOnWay && !yield(here, child) {
			return false
		}
		goesIn := isOnWay && len(here) < len(l.path) || !isOnWay && child.Kind == tree.Object
		if goesIn && !l.walkBeside(child, here, yield) {
			return false
		}
	}
	return true
}

// isOwnField reports whether a member may be a record's field, rather than a list or a word about the response.
func isOwnField(m tree.Node) bool {
	return m.Kind != tree.Array && isFilled(m) && !envelopeWords.within(m.Name) && squash(m.Name) != "code"
}

// looksLikeRecord reports whether an object without an id has fields enough of its own for its lists to be its parts.
func looksLikeRecord(name string, members []tree.Node) bool {
	const enough = 2
	uses := map[string]int{}
	for _, m := range members {
		uses[m.Name]++
	}
	own, plain, hasKey, hasParts := 0, 0, false, false
	for _, m := range members {
		if m.Kind == tree.Scalar {
			plain++
		}
		if partWords.ends(m.Name) && m.Kind != tree.Scalar {
			hasParts = true
		} else if uses[m.Name] == 1 && isOwnField(m) && !holdsList(m) {
			own++
			hasKey = hasKey || m.Kind == tree.Scalar && keyWords.ends(m.Name) && !settingWords.within(m.Name)
		}
	}
	isThing := len(name) > 1 && singular(squash(name)) == squash(name) && !listWords.names(name) && !containerWords.ends(name)
	return hasKey || own > 0 && (hasParts || isThing && max(own, plain) >= enough)
}

// holdsList reports whether an object is only the way to a list.
func holdsList(n tree.Node) bool {
	for child := range n.Children() {
		if child.Kind == tree.Array || isItemOf(n.Name, child.Name) {
			return true
		}
	}
	return false
}

// noteLeftOut names what the document has beside the records, which no table gets.
func (d *discovery) noteLeftOut(l list, paged bool) {
	var lists, fields []string
	var inList tree.Path // the latest list, whose inside needs no naming
	uses := map[string]int{}
	for at, n := range l.beside() {
		path := l.write(at)
		uses[path]++
		isList := n.Kind == tree.Array && isFilled(n) || n.Kind == tree.Object && l.notation.Elements && (uses[path] > 1 || isEntry(n.Name))
		switch {
		case inList != nil && overlaps(at, inList), slices.Contains(lists, path):
		case linkWords.has(singular(squash(at.Last()))), l.header.at != nil && overlaps(at, l.header.at):
		case isList:
			lists, inList = append(lists, path), at
			fields = slices.DeleteFunc(fields, func(field string) bool { return strings.HasPrefix(field, path+"/") })
		case n.Kind == tree.Scalar && uses[path] == 1 && isOwnField(n) && !slices.ContainsFunc(at.Names(), envelopeWords.within):
			fields = append(fields, path)
		}
		if len(uses) == mostBeside {
			break
		}
	}
	if l.firstLine == mayBeEither {
		d.noteInDraft(eitherNote)
	}
	if len(lists) > 0 {
		d.noteInDraft("There are also records at " + someOf(lists) + ", which the draft leaves out; draft them with -records.")
	}
	if !paged && (len(fields) > 1 || len(fields) > 0 && l.owner != nil) {
		d.noteInDraft(fmt.Sprintf("The draft leaves out %s, which stand beside the records; a column can have such a path.", someOf(fields)))
	}
}

// mostBeside bounds what is looked at outside the records.
const mostBeside = 500

func someOf(paths []string) string {
	const mostNamed = 10
	if len(paths) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:mostNamed], ", "), len(paths)-mostNamed)
	}
	return strings.Join(paths, ", ")
}

// noteInDraft also leaves the note in the file.
func (d *discovery) noteInDraft(note string) {
	note = d.project.Secrets.Scrub(note)
	d.Notes, d.Draft.Comments = append(d.Notes, note), append(d.Draft.Comments, note)
}
