// Package grid holds the module's own source, so that gridctl can give the SDK to a module that has
// nowhere to download it from. Tasks are written with package task, and run with package client.
package grid

import "embed"

// Source has the Go files of the public packages, and of those internal ones that they could import.
//
//go:embed affinity/*.go cache/*.go client/*.go job/*.go plugins/*.go scheduler/*.go sqldriver/*.go
//go:embed task/*.go task/*/*.go internal/*/*.go internal/*/*/*.go
var Source embed.FS
