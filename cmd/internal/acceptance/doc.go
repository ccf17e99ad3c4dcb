// Package acceptance holds only tests: the promises that take many real processes
// to show, and the rules that hold for the tree as a whole.
package acceptance
