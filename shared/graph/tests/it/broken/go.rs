use super::check;

#[test]
fn names_are_followed_within_a_package_and_through_go_mod() {
    check(
        r#"
== go.mod
module example.com/shop
+require example.com/shop/extracted v1.0.0
== -extracted/extracted.go
package extracted
var Version = 1
== pay/version.go
package pay
import "example.com/shop/extracted" // doubt
== pay/pay.go
package pay
-func Refund() {}
-func Moved() {}
-func round() {}
-func min(a, b int) int { return a }
-type Card struct{}
== pay/other.go
package pay
+func Moved() {}
func use(card Card) { // broken
	round() // broken
	min(1, 2)
	round := func() {}
	round()
}
== -old/old.go
package old
func Gone() {}
== main.go
package main
import (
	"example.com/shop/old" // broken
	money "example.com/shop/pay"
	"example.org/pay"
)
func main() {
	money.Refund() // broken
	money.Moved()
	pay.Refund()
	old.Gone() // broken
}
"#,
    );
}

#[test]
fn methods_fields_and_arguments_are_found_through_declared_types() {
    check(
        r#"
== go.mod
module example.com/shop
== pay/pay.go
package pay
type base struct{}
+func (base) Promoted() {}
type Bank struct {
	base
-	Key string
}
type Sender interface {
-	Post(amount int)
+	Post(amount, to int)
}
func New() (*Bank, error) { return nil, nil }
-func (b *Bank) Send(amount int) {}
+func (b *Bank) Send(amount int, to string) {}
-func (b *Bank) Close() {}
-func (b *Bank) Promoted() {}
== main.go
package main
import "example.com/shop/pay"
type Shop struct{ bank *pay.Bank }
func (s Shop) run(sender pay.Sender) {
	s.bank.Send(1) // broken
	sender.Post(1) // broken
	bank, err := pay.New()
	bank.Close() // broken
	bank.Promoted()
	bank.Send(both())
	_ = []pay.Bank{{Key: "k"}} // broken
	for _, bank := range others {
		bank.Close()
	}
}
"#,
    );
}

#[test]
fn build_tags_leave_room_for_doubt() {
    check(
        "
== open_linux.go
package shop
-func open() {}
+func open(mode int) {}
-func shut() {}
-func seal() {}
== open_windows.go
package shop
func open() {}
== use.go
package shop
func use() { open() }
== on_linux.go
//go:build linux && !cgo

package shop
func onLinux() { shut() } // broken
== tagged.go
//go:build generated

package shop
func tagged() { seal() } // doubt
",
    );
}
