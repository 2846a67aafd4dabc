package language

// Module is the module block. Its other arguments are the module's variables.
var Module = &Block{
	Name: "module", Labels: []string{"NAME"},
	Doc: "Uses a folder of configuration, once or for each tenant. Any other argument gives one of the folder's variables its value.",
	Arguments: []Argument{
		{Name: "source", Required: true, Literal: true, Doc: "The folder, such as `\"./modules/crm\"`, or one in a repository: `\"git::URL//FOLDER?ref=TAG\"`."},
		{Name: "for_each", Type: Any, Doc: "A map, or a set of texts. The module is used once for each, and the other arguments can read `each.key` and `each.value`."},
		{Name: "database", Type: Reference, Doc: "The database of its sources that name none, such as `database.dw`."},
		{Name: "schema", Doc: "The schema of its tables that name none."},
		{Name: "table_prefix", MayBeEmpty: true, Doc: "Goes before the name of each of its tables."},
		{Name: "depends_on", Type: Reference, Doc: "A list of tables, sources and modules that must load before its sources."},
		moduleTags,
		moduleEnabled,
	},
}

// Output is the output block.
var Output = &Block{
	Name: "output", Labels: []string{"NAME"},
	Doc: "Something that a module hands to its caller, which reads it as `module.MODULE.NAME`.",
	Arguments: []Argument{
		{Name: "value", Type: Any, Doc: "A value, or a reference such as `table.deals`. It must be given."},
		{Name: "description", Literal: true, MayBeEmpty: true, Doc: "A note for the reader."},
		{Name: "sensitive", Type: Flag, Default: "false", Literal: true, Doc: "Keeps the value out of messages and plans. One that is made from a secret is sensitive anyway."},
	},
}
