// Package manual holds the Markdown to the product: it runs the commands of the README and the tutorial, follows every
// link, and compares the table of limits with the constants.
package manual
