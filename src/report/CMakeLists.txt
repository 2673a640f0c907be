tine_folder(report USES tine_analysis)
