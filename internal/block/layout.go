package block

// A Layout is what a reader must know about a source to read any one of its blocks.
type Layout struct {
	Format Format `json:"format"`
}
