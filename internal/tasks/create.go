package tasks

import (
	"context"
	"errors"
	"slices"
	"sync"

	api "google.golang.org/api/tasks/v1"

	"postern/internal/google"
	"postern/internal/tool"
)

// A new task has no place for a mark. After a lost answer it is recognised as
// the one task with its content that was not there just before it was sent,
// provided that no identical write could have made that one. This knowledge is
// kept in memory, so after a restart the outcome stays unknown.

// maxTwinPages bounds the search for identical tasks. In a longer list a lost answer stays unknown.
const maxTwinPages = 10

var errLongList = errors.New("the list is too long to search")

// unanswered holds an account's creations that were sent and have no clear answer yet.
type unanswered struct {
	mu   sync.Mutex
	sent map[string]attempt // by operation
}

type attempt struct {
	change change
	// twins are the identical tasks that were there before.
	twins []string
	// traceable tells that twins is complete and that no identical write has overlapped.
	traceable bool
}

func (u *unanswered) add(operation string, a attempt) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for id, other := range u.sent {
		if other.change.List.ID == a.change.List.ID && other.change.After == a.change.After {
			other.traceable, a.traceable = false, false
			u.sent[id] = other
		}
	}
	if u.sent == nil {
		u.sent = map[string]attempt{}
	}
	u.sent[operation] = a
}

func (u *unanswered) get(operation string) attempt {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.sent[operation]
}

func (u *unanswered) forget(operation string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.sent, operation)
}

func create(ctx context.Context, c *tool.Call, svc *api.Service, ch change) (any, error) {
	twins, err := twinsOf(ctx, svc, ch)
	if err != nil && !errors.Is(err, errLongList) {
		return nil, err
	}
	waiting := tool.Remember[unanswered](c)
	waiting.add(c.Operation, attempt{ch, twins, err == nil})

	call := svc.Tasks.Insert(ch.List.ID, ch.patch())
	if ch.Parent != "" {
		call.Parent(ch.Parent)
	}
	t, err := call.Context(ctx).Do()
	if err == nil || google.Status(err)/100 == 4 {
		waiting.forget(c.Operation)
	}
	if err != nil {
		return nil, err
	}
	return written{t.Id}, nil
}

func findCreated(ctx context.Context, c *tool.Call, ch change) (any, error) {
	waiting := tool.Remember[unanswered](c)
	if !waiting.get(c.Operation).traceable {
		return nil, tool.ErrNotSeen
	}
	svc, err := service(ctx, c)
	if err != nil {
		return nil, err
	}
	twins, err := twinsOf(ctx, svc, ch)
	if err != nil {
		return nil, err
	}
	sent := waiting.get(c.Operation) // an identical write may have left meanwhile
	twins = slices.DeleteFunc(twins, func(id string) bool { return slices.Contains(sent.twins, id) })
	if !sent.traceable || len(twins) != 1 {
		return nil, tool.ErrNotSeen
	}
	waiting.forget(c.Operation)
	return written{twins[0]}, nil
}

// twinsOf returns the ids of the tasks, open or completed, with the content of a new one.
func twinsOf(ctx context.Context, svc *api.Service, ch change) (ids []string, err error) {
	pages := 0
	err = everyTask(svc, ch.List.ID).Pages(ctx, func(page *api.Tasks) error {
		for _, t := range page.Items {
			if t.Title == ch.After.Title && t.Notes == ch.After.Notes && day(t.Due) == ch.After.Due {
				ids = append(ids, t.Id)
			}
		}
		if pages++; pages == maxTwinPages && page.NextPageToken != "" {
			return errLongList
		}
		return nil
	})
	return ids, err
}
