package replay

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Files keeps the outputs of one replay off its inputs and off each other.
type Files struct {
	inputs  []fs.FileInfo
	outputs []*Output
}

// Input checks a file that is opened only when its turn comes.
func (f *Files) Input(path string) (Input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Input{}, err
	}
	if info.IsDir() {
		return Input{}, fmt.Errorf("%s is a directory: name the files in it", path)
	}
	f.inputs = append(f.inputs, info)
	return Input{path, info.Size(), func() (io.ReadCloser, error) { return os.Open(path) }}, nil
}

// Stream is Input for standard input, which may be a redirected file.
func (f *Files) Stream(name string, stream io.Reader) Input {
	f.inputs = append(f.inputs, infoOf(stream))
	return Input{name, 0, func() (io.ReadCloser, error) { return io.NopCloser(stream), nil }}
}

// CheckStream refuses a standard output that was redirected to an input.
func (f *Files) CheckStream(name string, stream io.Writer) error {
	return f.checkNotInput(name, infoOf(stream))
}

func infoOf(stream any) fs.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			return info
		}
	}
	return nil
}

func (f *Files) checkNotInput(name string, info fs.FileInfo) error {
	for _, input := range f.inputs {
		if os.SameFile(info, input) && info.Mode().IsRegular() {
			return fmt.Errorf("%s is also an input, and inputs are never changed", name)
		}
	}
	return nil
}

// Output is a file that appears, with mode 0600, when its Files are committed.
// Until then an older file of that name is left as it is.
type Output struct {
	*bufio.Writer
	path       string
	file       *os.File
	compressor *gzip.Writer
}

// Output begins a file, which is gzipped if its name ends in .gz.
func (f *Files) Output(path string) (*Output, error) {
	info, _ := os.Stat(path) // a path that cannot be looked at cannot be created either
	if err := f.checkNotInput(path, info); err != nil {
		return nil, err
	}
	output := &Output{path: path}
	var err error
	if info != nil && !info.Mode().IsRegular() {
		output.file, err = os.OpenFile(path, os.O_WRONLY, 0) // a pipe or a device
	} else if output.path, err = realPath(path); err == nil {
		for _, other := range f.outputs {
			if other.path == output.path {
				return nil, fmt.Errorf("%s is named for two outputs", path)
			}
		}
		output.file, err = os.CreateTemp(filepath.Dir(output.path), ".llm-hygiene-*.tmp")
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	var sink io.Writer = output.file
	if strings.HasSuffix(path, ".gz") {
		output.compressor = gzip.NewWriter(sink)
		sink = output.compressor
	}
	output.Writer = bufio.NewWriterSize(sink, 256<<10)
	f.outputs = append(f.outputs, output)
	return output, nil
}

// realPath follows links, so that a rename replaces the file and not the link.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// Commit puts the outputs in place.
func (f *Files) Commit() error {
	for _, output := range f.outputs {
		err := output.Flush()
		if output.compressor != nil {
			err = cmp.Or(err, output.compressor.Close())
		}
		if err = cmp.Or(err, output.file.Close()); err == nil && output.file.Name() != output.path {
			err = os.Rename(output.file.Name(), output.path)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", output.path, err)
		}
	}
	return nil
}

// Discard removes whatever has not been committed.
func (f *Files) Discard() {
	for _, output := range f.outputs {
		if output.file.Close(); output.file.Name() != output.path {
			os.Remove(output.file.Name())
		}
	}
}
