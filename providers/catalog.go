package providers

// Catalog reads the live schema and counts rows for a plan. It cannot write.
type Catalog interface{}

// Migrator changes the schema.
type Migrator interface{}
