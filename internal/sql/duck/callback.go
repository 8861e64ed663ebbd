package duck

/*
#include <stdint.h>
#include <stdlib.h>

void gridRowsBind(void *info);
void gridRowsInit(void *info);
void gridRowsFill(void *info, void *chunk);
void gridRowsDrop(void *box);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// registerFeeds adds the table function through which SQL reads feeds.
func registerFeeds(conn capi.Connection, fs *feeds) error {
	function := capi.CreateTableFunction()
	defer capi.DestroyTableFunction(&function)
	id := capi.CreateLogicalType(capi.TypeBigInt)
	defer capi.DestroyLogicalType(&id)
	capi.TableFunctionSetName(function, feedFunction)
	capi.TableFunctionAddParameter(function, id)
	capi.TableFunctionSetExtraInfo(function, box(fs), C.gridRowsDrop)
	capi.TableFunctionSetBind(function, C.gridRowsBind)
	capi.TableFunctionSetInit(function, C.gridRowsInit)
	capi.TableFunctionSetFunction(function, C.gridRowsFill)
	if capi.RegisterTableFunction(conn, function) == capi.StateError {
		return errors.New("cannot register " + feedFunction)
	}
	return nil
}

//export gridRowsBind
func gridRowsBind(pointer unsafe.Pointer) {
	info := capi.BindInfo{Ptr: pointer}
	parameter := capi.BindGetParameter(info, 0)
	defer capi.DestroyValue(&parameter)
	var id int64
	if !capi.IsNullValue(parameter) {
		id = capi.GetInt64(parameter)
	}
	switch f, ok := unbox(capi.BindGetExtraInfo(info)).(*feeds).find(id); {
	case !ok:
		capi.BindSetError(info, fmt.Sprintf("%s(%d) does not exist, or has been released", feedFunction, id))
	case f.invalid != nil:
		capi.BindSetError(info, f.ticket(f.invalid))
	default:
		f.bind(info)
	}
}

func (f *feed) bind(info capi.BindInfo) {
	for _, c := range f.columns {
		logical := newLogical(c.Type)
		capi.BindAddResultColumn(info, c.Name, logical)
		capi.DestroyLogicalType(&logical)
	}
	capi.BindSetCardinality(info, capi.IdxT(f.count), false)
	capi.BindSetBindData(info, box(f), C.gridRowsDrop)
}

//export gridRowsInit
func gridRowsInit(pointer unsafe.Pointer) {
	info := capi.InitInfo{Ptr: pointer}
	capi.InitSetMaxThreads(info, 1)
	capi.InitSetInitData(info, box(&scan{feed: unbox(capi.InitGetBindData(info)).(*feed)}), C.gridRowsDrop)
}

//export gridRowsFill
func gridRowsFill(pointer, chunk unsafe.Pointer) {
	info := capi.FunctionInfo{Ptr: pointer}
	s := unbox(capi.FunctionGetInitData(info)).(*scan)
	if err := s.fill(capi.DataChunk{Ptr: chunk}); err != nil {
		capi.FunctionSetError(info, s.feed.ticket(err))
	}
}

//export gridRowsDrop
func gridRowsDrop(box unsafe.Pointer) {
	if s, ok := unbox(box).(*scan); ok {
		s.stop()
	}
	(*cgo.Handle)(box).Delete()
	C.free(box)
}

// box returns C memory that stands for a Go value until gridRowsDrop.
func box(value any) unsafe.Pointer {
	box := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(box) = cgo.NewHandle(value)
	return box
}

func unbox(box unsafe.Pointer) any { return (*cgo.Handle)(box).Value() }
