package account

import (
	"cmp"

	"postern/internal/google"
	"postern/internal/store"
	"postern/internal/vault"
)

const (
	settingsTable = store.Table[Settings]("settings")
	settingsID    = "settings"
)

// Settings hold for all accounts.
type Settings struct {
	// Client is used for new sign-ins. An account keeps the one that it signed in with.
	Client *google.OAuthClient `json:"client,omitempty"`
	// Uploads are the local folders that files may be taken from.
	Uploads []string     `json:"uploads,omitempty"`
	Proxy   vault.Secret `json:"proxy,omitempty"`
}

// SettingsOf returns the settings, which must not be changed.
func SettingsOf(v *store.View) *Settings {
	return cmp.Or(settingsTable.Get(v, settingsID), &Settings{})
}

// EditSettings changes them.
func EditSettings(tx *store.Tx, change func(*Settings)) error {
	return settingsTable.Edit(tx, settingsID, change)
}
