// Sorts, formats and allocates, so that samples fall all over the runtime.
package main

import (
	"fmt"
	"sort"
)

func twist(value int) int {
	return (value ^ value>>7) * 7919 % 1000003
}

func main() {
	seen := map[string]int{}
	var words []string
	for i := 0; i < 400000; i++ {
		word := fmt.Sprint(twist(i))
		seen[word]++
		words = append(words, word)
	}
	sort.Strings(words)
	fmt.Println(len(seen))
}
