package bench

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// pairedSamples holds, for each round, this build's cost and the baseline's.
type pairedSamples [][2]float64

// minSamples is the fewest whose range is a 95% interval for their median.
const minSamples = 6

// estimate is a median with its 95% confidence interval.
type estimate struct{ median, low, high float64 }

func (e estimate) String() string { return fmt.Sprintf("%.3f [%.3f, %.3f]", e.median, e.low, e.high) }

// medianRatio takes the interval from the sign test, which assumes no shape of the noise.
func (p pairedSamples) medianRatio() estimate {
	n := len(p)
	ratios := make([]float64, n)
	for i, pair := range p {
		ratios[i] = pair[0] / pair[1]
	}
	slices.Sort(ratios)
	// The number of samples below the true median is binomial. Each end drops as many as leaves 2.5% in its tail.
	logChance := -float64(n) * math.Ln2
	dropped, tail := 0, math.Exp(logChance)
	for {
		logChance += math.Log(float64(n-dropped) / float64(dropped+1))
		tail += math.Exp(logChance)
		if tail > 0.025 {
			break
		}
		dropped++
	}
	return estimate{(ratios[(n-1)/2] + ratios[n/2]) / 2, ratios[dropped], ratios[n-1-dropped]}
}

// ratioOfTotals shows what a median hides: a few rounds, or one query, that became much slower.
func (p pairedSamples) ratioOfTotals() float64 {
	var ours, theirs float64
	for _, pair := range p {
		ours, theirs = ours+pair[0], theirs+pair[1]
	}
	return ours / theirs
}

func TestTheMediansIntervalHasTheSignTestsRanks(t *testing.T) {
	for n, want := range map[int]estimate{minSamples: {3.5, 1, 6}, 9: {5, 2, 8}, 20: {10.5, 6, 15}, 100: {50.5, 40, 61}} {
		var samples pairedSamples
		for rank := n; rank > 0; rank-- {
			samples = append(samples, [2]float64{2 * float64(rank), 2})
		}
		if got := samples.medianRatio(); got != want {
			t.Errorf("%d samples give %v, want %v", n, got, want)
		}
	}
}
