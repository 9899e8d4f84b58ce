package workload

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"strings"
)

// prose makes text that does not repeat, so that neither a branch predictor nor
// a compressor has an easier time than with a real conversation.
type prose struct{ *rand.Rand }

var (
	words = strings.Fields(`the a of to in is that it for with as on not this be from or by when then if each
		file test request error value function change line call result handler config server client buffer index
		query cache token parser module package option field record stream timeout retry branch commit build
		reads returns fails passes checks writes opens closes keeps moves needs finds starts waits handles
		missing empty first last nested invalid default current unused slow shared local remote optional`)
	foreignWords = strings.Fields(`файл запрос ошибка значение функция проверка 文件 请求失败 返回结果 配置 测试通过 数据库
		ファイル 設定を確認 テスト 요청 오류가 파일을 αρχείο σφάλμα ملف خطأ फ़ाइल त्रुटि größe prüfen requête déjà función 🙂 ✅ → —`)
)

func (p prose) word() string { return words[p.IntN(len(words))] }

func (p prose) path() string { return "src/" + p.word() + "/" + p.word() + "_" + p.word() + ".go" }

func (p prose) letters(n int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[p.IntN(len(alphabet))]
	}
	return string(out)
}

func fill(length int, piece func() string) string {
	var out strings.Builder
	for out.Len() < length {
		out.WriteString(piece())
	}
	return out.String()
}

func (p prose) sentences(length int, vocabulary []string) string {
	return strings.TrimSpace(fill(length, func() string {
		word := vocabulary[p.IntN(len(vocabulary))]
		switch n := p.IntN(120); {
		case n == 0:
			return `"` + word + `" `
		case n < 3:
			return word + ".\n\n"
		case n < 12:
			return word + ". "
		}
		return word + " "
	}))
}

func (p prose) text(length int) string { return p.sentences(length, words) }

func (p prose) foreign(length int) string { return p.sentences(length, foreignWords) }

func (p prose) listing(length int) string {
	return fill(length, func() string { return fmt.Sprintf("%s:%d: %s\n", p.path(), p.IntN(900), p.text(10+p.IntN(60))) })
}

var codeLines = []string{
	"%s, err := %s.Open(ctx, %s)",
	"if %s.%s != nil && !%s {",
	`return fmt.Errorf("%s %s: %%w\n", %s)`,
	`%s := regexp.MustCompile("^\\s*%s\\.(%s)$")`,
	"// %s %s %s",
	`case "%s", "%s", "%s":`,
	"for _, %s := range %s.%s {",
	"%s[%s] = append(list, %s)\n}\n",
}

func (p prose) code(length int) string {
	return fill(length, func() string {
		return strings.Repeat("\t", p.IntN(4)) + fmt.Sprintf(codeLines[p.IntN(len(codeLines))], p.word(), p.word(), p.word()) + "\n"
	})
}

func (p prose) records(length int) string {
	return "[" + fill(length, func() string {
		return fmt.Sprintf(`{"id":%d,"name":%q,"path":%q,"tags":[%q,%q],"note":%q},`, p.IntN(1e6), p.word(), p.path(), p.word(), p.word(), p.text(20))
	}) + "null]"
}

// image returns a PNG of noise, in about length bytes of base64.
func (p prose) image(length int) string {
	side := max(int(math.Sqrt(float64(length)*3/4)), 16)
	picture := image.NewGray(image.Rect(0, 0, side, side))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(p.Uint32() & 0xff)
	}
	var out bytes.Buffer
	_ = png.Encode(&out, picture) // into memory
	return base64.StdEncoding.EncodeToString(out.Bytes())
}
