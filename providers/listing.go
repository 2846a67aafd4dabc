package providers

// Doubt is a source's reason to think that a listing is not whole. A listing is
// all the documents of one Source.Read. The source only reports its doubts;
// the engine decides whether each fails the load.
type Doubt int

const (
	// CutShort says that there are more records, which could not be asked for.
	CutShort Doubt = iota + 1
	// Miscounted says that records may be lacking, as when those received disagree with the API's total.
	Miscounted
)

// BareAnswer is a response that brought no document, such as a 204.
type BareAnswer struct {
	Response Response
	Origin   string // as in a Document
	// Ignored is set for a status in ignore_status that answered the first request.
	Ignored bool
	// ByCondition says that it was ignore_when instead, which may have held for a job's last poll.
	ByCondition bool
}
