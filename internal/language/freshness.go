package language

var freshness = &Block{
	Name: "freshness",
	Doc:  "When `decant status` calls the source stale.",
	Arguments: []Argument{
		{Name: "loaded_within", Type: Duration, Doc: "The longest time since its last successful load ended, such as `\"2h\"`."},
		{Name: "newest_within", Type: Duration, Doc: "The greatest age of its timestamp cursor; with control rows, of the one that is furthest."},
	},
}
