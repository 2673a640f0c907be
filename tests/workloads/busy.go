// Computes and allocates on several goroutines, so the collector and the scheduler run too.
package main

import (
	"encoding/json"
	"sort"
	"sync"
	"time"
)

type record struct {
	Name   string
	Values []int
}

//go:noinline
func churn(seed int) int {
	records := make([]record, 200)
	for i := range records {
		records[i].Name = "record"
		for j := 0; j < 50; j++ {
			seed = seed*1103515245 + 12345
			records[i].Values = append(records[i].Values, seed%1000)
		}
		sort.Ints(records[i].Values)
	}
	text, _ := json.Marshal(records)
	json.Unmarshal(text, &records)
	return seed
}

func main() {
	var group sync.WaitGroup
	for worker := 0; worker < 2; worker++ {
		group.Add(1)
		go func(seed int) {
			defer group.Done()
			for start := time.Now(); time.Since(start) < 2*time.Second; {
				seed = churn(seed)
			}
		}(worker)
	}
	group.Wait()
}
