package language

// These say when a source runs.
var (
	sourceTags    = Argument{Name: "tags", Type: Texts, Doc: "Words by which `-tag` chooses it, such as `[\"hourly\"]`."}
	sourceEnabled = Argument{Name: "enabled", Type: Flag, Default: "true", Doc: "With `false`, it keeps its tables and is not loaded."}
	moduleTags    = Argument{Name: "tags", Type: Texts, Doc: "Tags that each of its sources has besides its own."}
	moduleEnabled = Argument{Name: "enabled", Type: Flag, Default: "true", Doc: "With `false`, its sources keep their tables and are not loaded."}
)
