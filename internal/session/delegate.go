package session

import (
	"time"

	"postern/internal/access"
	"postern/internal/refusal"
	"postern/internal/store"
)

// Delegate makes child, a new session, the child of the family's own: with
// caps, which the parent must hold, and for no longer than the parent lasts.
// name spells a capability for a refusal.
func (f Family) Delegate(v *store.View, child *Session, caps access.Capabilities, now time.Time, name func(access.Capability) string) error {
	held := f.Held()
	for _, c := range caps {
		if !held.Covers(c) {
			return refusal.New(refusal.Denied, "this session does not hold %s, so it cannot pass it on", name(c)).
				Then("Delegate only what profiles_list shows for this session.")
		}
	}
	relatives := Table.Where(v, func(s *Session) bool {
		family, err := ByID(v, s.ID, now)
		return err == nil && family.Root().ID == f.Root().ID
	})
	if len(f) > maxDepth || len(relatives) > maxFamily {
		return refusal.New(refusal.TooLarge, "a session can have %d sessions below it, %d deep", maxFamily, maxDepth).
			Then("Reuse a child session, or give children fewer hours so that they end sooner.")
	}
	child.Parent, child.Capabilities = f.Self().ID, caps
	if end := f.Expires(); end.Before(child.Expires) {
		child.Expires = end
	}
	return nil
}
