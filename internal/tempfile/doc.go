// Package tempfile makes temporary files that not even a killed process leaves behind.
package tempfile
