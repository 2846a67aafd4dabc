package ddl

import "github.com/decant/decant/providers"

// What each kind of dependent stands in the way of on SQL Server. The other
// databases go by the same sets, so that a plan reads alike on all three.
const (
	TypeChange = providers.Widen | providers.Retype

	KeyBlocks        = TypeChange | providers.ChangeNullability | providers.DropColumn
	IndexBlocks      = providers.Retype | providers.ChangeNullability | providers.DropColumn
	RuleBlocks       = providers.Retype | providers.DropColumn // defaults and checks
	ForeignKeyBlocks = TypeChange | providers.DropColumn
)
