package lex_test

import (
	"testing"

	"github.com/grid/grid/internal/sql/lex"
)

func TestSecret(t *testing.T) {
	for text, want := range map[string]bool{
		"create or replace data /* c */ connection c type nats":       true,
		"crate data connection c type nats":                           true,
		"create data conection c":                                     true,
		"create connection c":                                         true,
		"craete date conection c type nats options ('token' = 't')":   true,
		"drop view v \n create data connection c":                     true,
		"select 'a; create data connection c options ('token'='t')":   true,
		"-- create data connection c options ('token'='t')\nselect 1": true,

		"create mapping m data connection c options ('format' = 'json')": false,
		"alter job j options ('a' = 'b') resume":                         false,
		"drop data connection c":                                         false,
		"show data connections":                                          false,
		"insert into options (a) values ('create data')":                 false,
		"create table data (connection int)":                             false,
	} {
		if lex.Secret(text) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
