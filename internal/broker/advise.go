package broker

import (
	"context"
	"slices"
	"time"

	"postern/internal/access"
	"postern/internal/account"
	"postern/internal/approval"
	"postern/internal/gate"
	"postern/internal/gmail"
	"postern/internal/origin"
	"postern/internal/session"
)

// adviceWait bounds how long a card waits for the look at sent mail.
const adviceWait = 10 * time.Second

// advise gathers what is known about where a write's content and recipients came from.
func (b *Broker) advise(ctx context.Context, p *gate.Pass, r *approval.Request) {
	v, err := b.store.View()
	if err != nil {
		return
	}
	root := session.Table.Get(v, r.Family)
	if root == nil {
		return
	}
	facts := origin.Facts{Source: func(address string) string { return b.gate.Sightings.Source(r.Family, address) }}
	for _, a := range account.All(v) {
		facts.Own = append(facts.Own, a.Email)
		if read := slices.Contains(root.Read, a.ID); read && a.ID == r.Account {
			facts.ReadHere = true
		} else if read {
			facts.ReadElsewhere = append(facts.ReadElsewhere, a.String())
		}
	}
	if len(r.Write.People) > 0 {
		errand := gate.Errand{Account: p.Account().ID, Why: "checking whether the recipients are known", Ops: []access.Op{access.GmailRead}, For: r}
		if own, err := b.gate.Own(errand); err == nil {
			facts.WrittenTo = func(ctx context.Context, address string) (bool, error) {
				return gmail.WrittenTo(ctx, own.Call(), address)
			}
			facts.Correspondents = func(ctx context.Context) ([]string, error) { return gmail.Correspondents(ctx, own.Call()) }
		}
	}
	ctx, cancel := context.WithTimeout(ctx, adviceWait)
	defer cancel()
	facts.Advise(ctx, &r.Card, r.Write.People)
}
