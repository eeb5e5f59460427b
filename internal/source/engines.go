package source

// engines run the models.
var engines = []*Source{vllm, datadog, sglang, tensorRT, tokenSpeed, fastDeploy, gglib, server}
