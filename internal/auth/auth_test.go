package auth

import (
	"testing"
	"time"
)

func TestALongLivedTokenIsRenewedJustBeforeItExpires(t *testing.T) {
	now := time.Now()
	if got := renewalTime(now, 10*time.Minute).Sub(now); got != 580*time.Second {
		t.Errorf("it is renewed after %s", got)
	}
}
