package source

// engines run the models.
var engines = []*Source{vllm, datadog, sglang, tensorRT, unprefixedTensorRT, nim, tokenSpeed, fastDeploy, gglib, server}
