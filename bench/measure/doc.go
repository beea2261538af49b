// Package measure times systems against each other and reports the result.
//
// A contest gives each Contestant several turns, interleaved. A turn yields a Sample, a contestant's samples a Summary,
// and two summaries, or one and a limit, a Row. Only one turn runs at a time.
package measure
