// Transfer moves money between accounts of one bank, which is their affinity key.
// Both of its tasks take effect exactly once, even if their job has to run again.
//
//	gridctl cache create account --key bank,name --affinity bank
//	gridctl cache invoke account main ann ./examples/transfer deposit --arg 100
//	gridctl submit ./examples/transfer transfer --near account --key main \
//	    --arg '{"bank":"main","from":"ann","to":"bob","amount":30}'
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var (
	Deposit  = task.RecordFunc("deposit", deposit)
	Transfer = task.Func("transfer", transfer)
)

var Tasks = task.Set{Deposit, Transfer}

func main() { Tasks.Serve() }

type Account struct {
	Balance int64 `json:"balance"`
}

type Order struct {
	Bank   string `json:"bank"`
	From   string `json:"from"`
	To     string `json:"to"`
	Amount uint32 `json:"amount"`
}

// deposit returns the new balance.
func deposit(_ context.Context, account *cache.Slot[Account], amount uint32) (int64, error) {
	account.Set(Account{Balance: account.Value.Balance + int64(amount)})
	return account.Value.Balance, nil
}

// transfer returns what the payer has left.
func transfer(ctx context.Context, o Order) (int64, error) {
	accounts, err := cache.Open[Account](ctx, "account")
	if err != nil {
		return 0, err
	}
	return cache.Transact(ctx, accounts, o.Bank, func(tx *cache.Tx) (int64, error) {
		accounts, from, to := accounts.In(tx), cache.Key{o.Bank, o.From}, cache.Key{o.Bank, o.To}
		payer, err := accounts.Get(ctx, from)
		if err != nil && !errors.Is(err, cache.ErrNotFound) {
			return 0, err
		}
		if payer.Balance -= int64(o.Amount); payer.Balance < 0 {
			return 0, job.Fail("funds", fmt.Errorf("%s is short by %d", o.From, -payer.Balance))
		}
		if _, err := accounts.Put(ctx, from, payer); err != nil {
			return 0, err
		}
		_, err = accounts.Operate(ctx, to, []cache.Op{cache.Add("balance", o.Amount)})
		return payer.Balance, err
	})
}
