package main

var sum int

func leaf(count int) {
	for i := 0; i < count; i++ {
		sum += i ^ sum
	}
}

//go:noinline
func rest() {}

//go:noinline
func middle() {
	leaf(2000000)
	rest()
}

func main() {
	for i := 0; i < 100; i++ {
		middle()
	}
}
