// Package kinds lists the kinds of source and database, and puts the whole
// language together. A kind is one file or folder here, and one line in its list.
package kinds

import (
	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/kinds/s3"
	"github.com/decant/decant/internal/kinds/sftp"
	"github.com/decant/decant/internal/kinds/source"
	"github.com/decant/decant/internal/language"
)

// Sources are the kinds of source.
var Sources = []*Source{
	httpSource,
	fileSource,
	azureBlobSource,
	s3.Kind,
	sftp.Kind,
	sqlSource,
}

// Databases are the kinds of database.
var Databases = []*Database{
	sqlServerDatabase,
	postgresDatabase,
	sqliteDatabase,
}

// Language is the top-level blocks, with all their kinds.
var Language = []*language.Block{
	language.Variable,
	language.Locals,
	language.Database,
	language.WithKinds(language.Auth, auth.Kinds),
	language.WithKinds(language.Source, Sources),
	language.Table,
	language.Module,
	language.Output,
	language.Moved,
}

// These are what a kind of source is made of.
type (
	Source   = source.Kind
	Settings = source.Settings
	Env      = source.Env
)
