package fixups

import "slices"

var imageForTextModel = &Rule{
	Name:    "image-for-text-model",
	Summary: "Replaces old images with a note for a model that takes none.",
	Doc:     "If the user's last message has an image, nothing is changed: they need to see that the model cannot.",
	Cures: []string{
		"«No endpoints found that support image input»",
		"messages[N]: «unknown variant `image_url`», expected `text`",
		"«messages.content.type 参数非法»，取值范围 ['text']",
		"«messages.content.type is invalid», allowed values: ['text']",
		"«Invalid API parameter», please check the documentation.",
		"This model «does not support image»_url content.",
		"«image_url is only supported by certain models».",
		"«image_url is not supported»",
		"«Image input is not enabled» for this model",
		"«image input is not supported» - hint: if this is unexpected, you may need to provide the mmproj",
		"«Image inputs are not supported» by this model.",
		"«Image input modality is not enabled» for …",
		"… «is not a multimodal model»",
		"This model «does not support multimodal» (image/video/audio) inputs.",
		"This model «doesn't support the image content block» that you provided.",
		"«At most 0 image»(s) may be provided in one request.",
		"model features «vision not support»",
		"messages[N]«.content must be a string»",
	},
	Reach: Targeted,
	run: func(p *Pass) {
		pictures := p.survey()
		if slices.ContainsFunc(pictures, func(pic *picture) bool { return !pic.Removable() }) {
			return
		}
		for _, pic := range pictures {
			p.replaceByNote(pic, "this model does not take images")
		}
	},
}
